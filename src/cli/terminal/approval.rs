//! Asks the person at the terminal. Standard input may be a pipe that anyone can write a yes to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use nix::sys::termios::{FlushArg, tcflush};
use scapi_engine::text::printable;
use scapi_engine::{Approval, Decision};
use tokio::sync::oneshot;

use crate::output;

/// What to type, and the answers beside no.
type Choices = (&'static str, &'static [(&'static str, &'static str, Decision)]);

const YES: (&str, &str, Decision) = ("y", "yes", Decision::Approve);
const FOR_REQUEST: Choices = (
    "[y] yes, [a] yes, and the same operation for the rest of this run, [N] no: ",
    &[YES, ("a", "all", Decision::ApproveOperation)],
);
const FOR_PLAN: Choices = ("[y] yes, [N] no: ", &[YES]);

/// About one request of a running program.
pub async fn ask(mut approval: Approval) {
    let question = approval.prompt.text();
    tokio::select! {
        decision = decide(question, FOR_REQUEST) => approval.answer(decision),
        () = approval.withdrawn() => {}
    }
}

/// About a whole plan. `summary` must be escaped already.
pub async fn confirm(summary: &str, question: &str) -> Decision {
    decide(format!("{summary}\n\n{}", printable(question)), FOR_PLAN).await
}

async fn decide(question: String, choices: Choices) -> Decision {
    let Ok(terminal) = File::options().read(true).write(true).open("/dev/tty") else {
        return Decision::Unsupported;
    };
    // What is queued for the same screen must not land in the middle of the question.
    if io::stderr().is_terminal() {
        output::erase_status();
        output::stderr().written().await;
    }
    let (decide, decided) = oneshot::channel();
    // A thread of its own, which is simply left behind if the question is withdrawn.
    let _ = std::thread::Builder::new().spawn(move || decide.send(converse(&terminal, &question, choices)));
    decided.await.ok().flatten().unwrap_or(Decision::Dismiss)
}

fn converse(mut terminal: &File, question: &str, (prompt, choices): Choices) -> Option<Decision> {
    // What was typed before the question is no answer to it.
    tcflush(terminal, FlushArg::TCIFLUSH).ok()?;
    writeln!(terminal, "\n{question}").ok()?;
    let mut answers = BufReader::new(terminal).lines();
    loop {
        terminal.write_all(prompt.as_bytes()).ok()?;
        let answer = answers.next()?.ok()?.trim().to_ascii_lowercase();
        if matches!(answer.as_str(), "" | "n" | "no") {
            return Some(Decision::Decline);
        }
        if let Some((.., decision)) =
            choices.iter().find(|(letter, word, _)| answer == *letter || answer == *word)
        {
            return Some(*decision);
        }
    }
}
