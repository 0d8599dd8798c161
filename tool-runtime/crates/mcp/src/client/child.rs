//! A server's process, with whatever it starts in turn.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rmcp::transport::child_process::process_wrap::tokio::{self as wrap, ChildWrapper};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::server::Program;

/// What the official SDKs pass on, and so what servers count on.
const INHERITED: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"]
};

/// How long a child has to exit, after its input ends and again after a signal.
const PATIENCE: Duration = Duration::from_secs(3);

/// Dropping it kills the child's process group.
pub(super) struct Child(Option<Box<dyn ChildWrapper>>);

impl Child {
    pub(super) fn start(program: &Program) -> Result<(Self, ChildStdin, ChildStdout), String> {
        let mut command = Command::new(&program.path);
        let inherited = INHERITED
            .iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .env_clear()
            .envs(inherited)
            .envs(program.env.iter().cloned());
        command.args(&program.args).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some(directory) = &program.directory {
            if !directory.is_dir() {
                return Err(format!("there is no directory {}", directory.display()));
            }
            command.current_dir(directory);
        }
        let mut command = wrap::CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);
        let mut child = (command.spawn()).map_err(|error| not_started(&program.path, &error))?;
        let pipes = child.stdin().take().zip(child.stdout().take());
        let (input, output) = pipes.ok_or("it has no standard input or output")?;
        Ok((Self(Some(child)), input, output))
    }

    /// Waits for a child whose input has ended, and leaves nothing of its group running.
    pub(super) async fn stop(&mut self) {
        let Some(child) = &mut self.0 else { return };
        let _ = timeout(PATIENCE, child.wait()).await;
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            /// For those that outlive the child, which cannot be waited for.
            const MOMENT: Duration = Duration::from_millis(200);
            if child.signal(SIGTERM).is_ok() {
                let _ = tokio::join!(timeout(PATIENCE, child.wait()), tokio::time::sleep(MOMENT));
            }
        }
        let _ = Box::into_pin(child.kill()).await;
        self.0 = None;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.start_kill();
        }
    }
}

fn not_started(program: &Path, error: &std::io::Error) -> String {
    // What follows a space may be arguments, and a token among them.
    match program.to_string_lossy().split_once(' ') {
        Some((first, _)) => {
            format!("cannot start `{first} …`: {error}; arguments belong in `args`")
        }
        None => format!("cannot start `{}`: {error}", program.display()),
    }
}
