//! Asks the person at the terminal. Standard input may be a pipe that anyone can write a yes to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use nix::sys::termios::{FlushArg, tcflush};
use scapi_engine::{Approval, Decision};
use tokio::sync::oneshot;

use crate::output;

const CHOICES: &str = "[y] yes, [a] yes, and the same operation for the rest of this run, [N] no: ";

pub async fn ask(mut approval: Approval) {
    let Ok(terminal) = File::options().read(true).write(true).open("/dev/tty") else {
        return approval.answer(Decision::Unsupported);
    };
    let question = approval.prompt.text();
    let decided = async {
        // What is queued for the same screen must not land in the middle of the question.
        if io::stderr().is_terminal() {
            output::erase_status();
            output::stderr().written().await;
        }
        let (decide, decided) = oneshot::channel();
        // A thread of its own, which is simply left behind if the question is withdrawn.
        let _ = std::thread::Builder::new().spawn(move || decide.send(converse(&terminal, &question)));
        decided.await.ok().flatten()
    };
    tokio::select! {
        decision = decided => approval.answer(decision.unwrap_or(Decision::Dismiss)),
        () = approval.withdrawn() => {}
    }
}

fn converse(mut terminal: &File, question: &str) -> Option<Decision> {
    // What was typed before the question is no answer to it.
    tcflush(terminal, FlushArg::TCIFLUSH).ok()?;
    writeln!(terminal, "\n{question}").ok()?;
    let mut answers = BufReader::new(terminal).lines();
    loop {
        terminal.write_all(CHOICES.as_bytes()).ok()?;
        match answers.next()?.ok()?.trim().to_ascii_lowercase().as_str() {
            "y" | "yes" => return Some(Decision::Approve),
            "a" | "all" => return Some(Decision::ApproveOperation),
            "" | "n" | "no" => return Some(Decision::Decline),
            _ => {}
        }
    }
}
