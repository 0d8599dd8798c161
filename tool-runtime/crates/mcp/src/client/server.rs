//! How to reach a server, and how far to trust it.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use tool_runtime_core::secrets::Redactor;

/// An MCP server to import tools from. Its name becomes the prefix and a tag of its tools.
#[derive(Clone)]
#[must_use]
pub struct Server {
    pub(super) name: String,
    /// Or why a file's entry for this server is unusable, which fails this server alone.
    pub(super) endpoint: Result<Endpoint, String>,
    pub(super) trusted: bool,
    pub(super) start_timeout: Duration,
    pub(super) call_timeout: Option<Duration>,
    pub(super) only: Option<Vec<String>>,
    pub(super) except: Vec<String>,
    /// Values that a file took from the environment.
    pub(super) substituted: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Endpoint {
    Stdio(Program),
    Http {
        url: String,
        headers: Vec<(String, String)>,
    },
}

#[derive(Clone)]
pub(super) struct Program {
    pub path: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub directory: Option<PathBuf>,
}

impl Server {
    /// A program to start, without a shell, and to talk to over its standard input and output.
    pub fn stdio<A: Into<String>>(
        name: impl Into<String>,
        program: impl Into<PathBuf>,
        args: impl IntoIterator<Item = A>,
    ) -> Self {
        let program = Program {
            path: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            directory: None,
        };
        Self::new(name.into(), Ok(Endpoint::Stdio(program)))
    }

    /// A Streamable HTTP endpoint.
    pub fn http(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(
            name.into(),
            Ok(Endpoint::Http {
                url: url.into(),
                headers: Vec::new(),
            }),
        )
    }

    pub(super) fn new(name: String, endpoint: Result<Endpoint, String>) -> Self {
        Self {
            name,
            endpoint,
            trusted: false,
            start_timeout: Duration::from_secs(30),
            call_timeout: None,
            only: None,
            except: Vec::new(),
            substituted: Vec::new(),
        }
    }

    /// The name it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Gives the program an environment variable. Of ours it inherits only the few that say
    /// who and where the user is, such as `PATH` and `HOME`.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        match &mut self.endpoint {
            Ok(Endpoint::Stdio(Program { env, .. })) => env.push((name.into(), value.into())),
            _ => self.refuse("only a program takes `env`; an HTTP server takes `headers`"),
        }
        self
    }

    /// Starts the program in this directory.
    pub fn current_dir(mut self, path: impl Into<PathBuf>) -> Self {
        match &mut self.endpoint {
            Ok(Endpoint::Stdio(Program { directory, .. })) => *directory = Some(path.into()),
            _ => self.refuse("only a program takes a working directory"),
        }
        self
    }

    /// Sends a header, such as `Authorization`, with every HTTP request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        match &mut self.endpoint {
            Ok(Endpoint::Http { headers, .. }) => headers.push((name.into(), value.into())),
            _ => self.refuse("only an HTTP server takes `headers`; a program takes `env`"),
        }
        self
    }

    fn refuse(&mut self, reason: &str) {
        if self.endpoint.is_ok() {
            self.endpoint = Err(reason.to_owned());
        }
    }

    /// Lets all its tools run without consent. Otherwise only those marked read-only do.
    pub fn trusted(mut self) -> Self {
        self.trusted = true;
        self
    }

    /// Time to start and list its tools. 30 seconds by default.
    pub fn start_timeout(mut self, timeout: Duration) -> Self {
        self.start_timeout = timeout;
        self
    }

    /// Time for each call. By default, the registry's limit.
    pub fn call_timeout(mut self, timeout: Duration) -> Self {
        self.call_timeout = Some(timeout);
        self
    }

    /// Imports only these tools, by the server's own names for them.
    pub fn only<N: Into<String>>(mut self, tools: impl IntoIterator<Item = N>) -> Self {
        self.only = Some(tools.into_iter().map(Into::into).collect());
        self
    }

    /// Leaves out these tools, by the server's own names for them.
    pub fn except<N: Into<String>>(mut self, tools: impl IntoIterator<Item = N>) -> Self {
        self.except.extend(tools.into_iter().map(Into::into));
        self
    }

    pub(super) fn wants(&self, tool: &str) -> bool {
        let lists = |names: &Vec<String>| names.iter().any(|name| name == tool);
        self.only.as_ref().is_none_or(lists) && !lists(&self.except)
    }

    /// Blanks out whatever we sent the server that may be a credential. Servers and HTTP libraries
    /// both repeat such things in their errors.
    pub(super) fn redact(&self, text: impl fmt::Display) -> String {
        let settings = self.substituted.iter();
        let redactor = settings.fold(Redactor::new(), |redactor, value| redactor.setting(value));
        let redactor = match &self.endpoint {
            Ok(Endpoint::Stdio(Program { env, .. })) => env
                .iter()
                .fold(redactor, |redactor, (_, value)| redactor.setting(value)),
            Ok(Endpoint::Http { url, headers }) => headers
                .iter()
                .fold(redactor.url(url), |redactor, (_, value)| {
                    redactor.header(value)
                }),
            Err(_) => redactor,
        };
        redactor.redact(&text.to_string())
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut server = f.debug_struct("Server");
        server
            .field("name", &self.name)
            .field("trusted", &self.trusted)
            .finish_non_exhaustive()
    }
}
