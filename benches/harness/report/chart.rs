//! The cases that have a peer, as bars for the median with a whisker to the 95th percentile.

use crate::cases::OURS;
use crate::figures::{Figures, Row, Unit, rounded};

const WIDTH: usize = 910;
const LINE: usize = 20;
/// Where the bars begin, and the longest that a whisker reaches.
const BARS_LEFT: f64 = 320.0;
const BARS_WIDTH: f64 = 440.0;

pub fn svg(figures: &Figures) -> String {
    let is_race = |rows: &&[Row]| {
        rows[0].unit == Unit::Milliseconds && rows.iter().any(|row| !row.subject.starts_with(OURS))
    };
    let mut y = LINE + 6;
    let mut shapes = vec![format!(
        r##"<text x="16" y="{y}" fill="#57606a">Bars: median. Whiskers: 95th percentile. Shorter is better; each case has its own linear scale.</text>"##
    )];
    for rows in figures.rows.chunk_by(|a, b| a.case == b.case).filter(is_race) {
        y += LINE + 12;
        shapes.push(format!(r#"<text x="16" y="{y}" font-weight="bold">{}</text>"#, escape(rows[0].case)));
        let scale = BARS_WIDTH / rows.iter().map(Row::p95).fold(0.0, f64::max);
        for row in rows {
            y += LINE;
            shapes.push(bar(row, y, scale));
        }
    }
    let height = y + LINE;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>Time for scapi-run and its peers</title>
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
{}
</svg>
"##,
        shapes.join("\n")
    )
}

fn bar(row: &Row, baseline: usize, scale: f64) -> String {
    let colour = if row.subject.starts_with(OURS) { "#0969da" } else { "#afb8c1" };
    let (length, end) = ((row.median() * scale).max(1.0), BARS_LEFT + row.p95() * scale);
    let (top, middle, whisker_top) = (baseline - 11, baseline - 4, baseline - 8);
    format!(
        r##"<text x="{}" y="{baseline}" text-anchor="end">{}</text><rect x="{BARS_LEFT}" y="{top}" width="{length:.1}" height="14" fill="{colour}"/><path d="M{:.1} {middle}H{end:.1}M{end:.1} {whisker_top}v8" stroke="#57606a"/><text x="{:.1}" y="{baseline}">{} ms <tspan fill="#57606a">({})</tspan></text>"##,
        BARS_LEFT - 8.0,
        escape(row.subject),
        BARS_LEFT + length,
        end + 8.0,
        rounded(row.median()),
        rounded(row.p95()),
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
