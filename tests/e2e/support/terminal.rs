//! Runs the executable on a terminal of the test's own.

use std::ffi::CString;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::sys::stat::Mode;

use super::process::{PATIENCE, Process};

pub struct Terminal {
    process: Process,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    screen: Vec<u8>,
}

impl Terminal {
    /// `command` must come from a `World`, which gives it a session of its own.
    pub fn start(mut command: Command) -> Self {
        let pair = openpty(&Winsize { ws_row: 40, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        for end in [&pair.master, &pair.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        let name =
            CString::new(nix::unistd::ttyname(&pair.slave).unwrap().into_os_string().into_vec()).unwrap();
        let stream = || pair.slave.try_clone().unwrap();
        command.env("TERM", "xterm").stdin(stream()).stdout(stream()).stderr(stream());
        #[expect(unsafe_code, reason = "a session's leader takes its terminal by opening it")]
        // SAFETY: `open` and `close` are async-signal-safe, and the name was allocated beforehand.
        unsafe {
            command.pre_exec(move || {
                Ok(nix::fcntl::open(name.as_c_str(), OFlag::O_RDWR, Mode::empty()).map(drop)?)
            });
        }
        let process = Process(command.spawn().unwrap());
        let keyboard = File::from(pair.master);
        let (mut display, (show, output)) = (keyboard.try_clone().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut bytes) {
                let _ = show.send(bytes[..length].to_vec());
            }
        });
        Self { process, keyboard, output, screen: Vec::new() }
    }

    /// Waits until `text` has been shown `times` times.
    pub fn await_text(&mut self, text: &str, times: usize) {
        while self.screen().matches(text).count() < times {
            let more = self.output.recv_timeout(PATIENCE);
            self.screen.extend(more.unwrap_or_else(|_| panic!("no {text:?} in {:?}", self.screen())));
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// The exit code, and all that was shown.
    pub fn finish(mut self) -> (Option<i32>, String) {
        let code = self.process.exit_status().code();
        while let Ok(more) = self.output.recv_timeout(PATIENCE) {
            self.screen.extend(more);
        }
        (code, self.screen())
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen).into_owned()
    }
}
