//! What the demo tells its visitor in the terminal, and the one thing that it hears there.

use std::convert::Infallible;
use std::future::pending;
use std::io::{self, BufRead, Write};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish};
use roundtable_runtime::{Role, ServiceError};
use roundtable_server::Server;
use tokio::sync::mpsc;

/// The name under which the audit trail shows what the visitor does.
const VISITOR: &str = "visitor";
/// Input that never ends gets a link this often, and a demo in the background looks this often whether it still is.
const PAUSE: Duration = Duration::from_millis(500);

/// A line that says how far the warm-up is. It shows only on a terminal, and goes when it is dropped.
pub(super) struct Progress {
    line: ProgressBar,
    began: Instant,
}

impl Progress {
    pub(super) fn start() -> Self {
        let _ = writeln!(io::stderr(), "Simulating the city of Camelot. Nothing in it is real.");
        let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        line.enable_steady_tick(Duration::from_millis(100));
        let progress = Self { line, began: Instant::now() };
        progress.tell("two quiet weeks pass");
        progress
    }

    pub(super) fn tell(&self, step: &str) {
        tracing::debug!(step, elapsed = ?self.began.elapsed(), "warming up");
        self.line.set_message(format!("Warming up: {step}"));
    }
}

/// The demo goes on even if nobody reads its output.
pub(super) fn say(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}

pub(super) fn welcome(
    Progress { line, began }: Progress,
    server: &Server,
    speed: u16,
) -> Result<(), ServiceError> {
    line.finish_and_clear();
    let pace = match speed {
        0 => "its clock stands still".to_owned(),
        1 => "it runs in real time".to_owned(),
        _ => format!("it runs {speed} times as fast as real time"),
    };
    let (seconds, link) = (began.elapsed().as_secs_f64(), server.login_link(VISITOR, Role::Admin)?);
    say(&format!(
        "Ready after {seconds:.1} s. It is evening in the simulated city, and {pace}.\n\
         Open this link to log in as an admin:\n\n  {link}\n\n\
         It works once; Enter prints another. Ctrl-C ends the demo and removes its data.\n"
    ));
    Ok(())
}

/// Prints a new link for each line of input.
pub(super) async fn offer_links(server: &Server) -> anyhow::Result<Infallible> {
    let (pressed, mut presses) = mpsc::channel(1);
    // A read cannot be cancelled, so it has a thread that nobody waits for.
    thread::spawn(move || {
        loop {
            if !is_in_background() {
                let has_line = io::stdin().lock().skip_until(b'\n').is_ok_and(|bytes| bytes > 0);
                if !has_line || pressed.blocking_send(()).is_err() {
                    return;
                }
            }
            thread::sleep(PAUSE);
        }
    });
    while presses.recv().await.is_some() {
        say(&format!("  {}\n", server.login_link(VISITOR, Role::Admin)?));
    }
    pending().await
}

/// A job in the background that reads from its terminal is suspended.
#[cfg(unix)]
fn is_in_background() -> bool {
    rustix::termios::tcgetpgrp(io::stdin()).is_ok_and(|foreground| foreground != rustix::process::getpgrp())
}

#[cfg(not(unix))]
fn is_in_background() -> bool {
    false
}
