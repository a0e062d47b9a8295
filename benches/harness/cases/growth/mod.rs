//! Every command, tool and screen whose input can grow, on a store and on one ten times as large.

mod commands;
mod screens;
mod shapes;
mod sheets;
mod tools;
mod trial;

use self::trial::Trial;
use crate::Result;
use crate::figures::Figures;
use crate::stage::Stage;

pub const SMALL: &str = "2,000";
pub const LARGE: &str = "20,000";

pub fn commands(stage: &Stage, figures: &mut Figures) -> Result<()> {
    at_both_sizes(stage, figures, commands::measure)
}

pub fn sheets(stage: &Stage, figures: &mut Figures) -> Result<()> {
    at_both_sizes(stage, figures, sheets::measure)
}

pub fn shapes(stage: &Stage, figures: &mut Figures) -> Result<()> {
    shapes::SHAPES.iter().try_for_each(|shape| at_both_sizes(stage, figures, |trial| shape.measure(trial)))
}

pub fn tools(stage: &Stage, figures: &mut Figures) -> Result<()> {
    at_both_sizes(stage, figures, tools::measure)
}

pub fn screens(stage: &Stage, figures: &mut Figures) -> Result<()> {
    at_both_sizes(stage, figures, screens::measure)
}

fn at_both_sizes(
    stage: &Stage,
    figures: &mut Figures,
    measure: impl Fn(&mut Trial) -> Result<()>,
) -> Result<()> {
    for (subject, size) in [(SMALL, 2_000), (LARGE, 20_000)] {
        measure(&mut Trial::start(stage, figures, subject, size)?)?;
    }
    Ok(())
}
