//! What hosts fill in: environment variables, their own variables, and `~`.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

/// The folders in which hosts keep a project's own file.
const HOST_FOLDERS: &[&str] = &[
    ".amazonq",
    ".cursor",
    ".devcontainer",
    ".gemini",
    ".kilocode",
    ".kiro",
    ".roo",
    ".vscode",
    ".zed",
];

pub(super) struct Variables<'a> {
    pub lookup: &'a dyn Fn(&str) -> Option<String>,
    pub file: &'a Path,
    /// The default of each of VS Code's `inputs` that has one.
    pub input_defaults: Vec<(String, String)>,
    /// The values taken from `lookup` so far, which may be credentials.
    pub substituted: Vec<String>,
}

impl Variables<'_> {
    /// The project that the file belongs to, unless it is the user's own or lies elsewhere.
    pub(super) fn project(&self) -> Option<PathBuf> {
        let file = std::path::absolute(self.file).ok()?;
        let folder = file.parent()?;
        let is_at_the_top = file.ends_with(".mcp.json") || file.extension()? == "code-workspace";
        let project = match HOST_FOLDERS.iter().any(|name| folder.ends_with(name)) {
            true => folder.parent()?,
            false => is_at_the_top.then_some(folder)?,
        };
        (std::env::home_dir().as_deref() != Some(project)).then(|| project.into())
    }

    /// As [`expand`](Self::expand), for text that may be a path.
    pub(super) fn expand_path(&mut self, text: &str) -> Result<String, String> {
        match text.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
                Ok(self.braced("userHome")? + &self.expand(rest)?)
            }
            _ => self.expand(text),
        }
    }

    pub(super) fn expand(&mut self, text: &str) -> Result<String, String> {
        self.fill_in(text, true)
    }

    /// As [`expand_path`](Self::expand_path), but `$NAME` in a shell's script is left to that shell.
    pub(super) fn expand_argument(&mut self, text: &str) -> Result<String, String> {
        // A colon marks a header, as `mcp-remote` takes one.
        let is_script = text.contains(char::is_whitespace) && !text.contains(": ");
        match is_script && !text.starts_with('~') {
            true => self.fill_in(text, false),
            false => self.expand_path(text),
        }
    }

    fn fill_in(&mut self, text: &str, reads_bare_names: bool) -> Result<String, String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let braced = (after.strip_prefix('{')).and_then(|inside| inside.split_once('}'));
            let (value, after) = match braced {
                Some((inside, after)) => (self.braced(inside)?, after),
                None if !reads_bare_names => ("$".into(), after),
                None => {
                    let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                    let (name, after) = after.split_at(end.unwrap_or(after.len()));
                    (self.bare(name, text)?, after)
                }
            };
            expanded += &value;
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// Only some hosts read `$NAME`, so what may be part of a password is left as it is.
    fn bare(&mut self, name: &str, text: &str) -> Result<String, String> {
        let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
            && !name.contains(|c: char| c.is_ascii_lowercase());
        match is_name.then(|| self.setting(name)).flatten() {
            Some(value) => Ok(value),
            None if is_name && name.contains('_') && text.len() == name.len() + 1 => {
                Err(not_set(name))
            }
            None => Ok(format!("${name}")),
        }
    }

    fn braced(&mut self, inside: &str) -> Result<String, String> {
        let (name, fallback) =
            (inside.split_once(":-")).map_or((inside, None), |(name, to)| (name, Some(to)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        if let Some(id) = name.strip_prefix("input:") {
            return self.input(id);
        }
        let set = (self.setting(name)).filter(|value| !value.is_empty() || fallback.is_none());
        let value = set.or_else(|| self.of_the_host(name));
        value.or(fallback.map(str::to_owned)).ok_or_else(|| {
            match name.contains(':') || name.starts_with(|c: char| c.is_ascii_lowercase()) {
                true => format!(
                    "{}; if only an editor knows it, write its value instead",
                    not_set(name)
                ),
                false => not_set(name),
            }
        })
    }

    /// VS Code would ask the user.
    fn input(&mut self, id: &str) -> Result<String, String> {
        let name = id.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = format!("INPUT_{}", name.to_ascii_uppercase());
        let set = self.setting(&name);
        let default = self.input_defaults.iter().find(|(known, _)| known == id);
        set.or(default.map(|(_, value)| value.clone()))
            .ok_or_else(|| {
                format!(
                    "it needs the input `{id}`; set the environment variable `{name}` to its value"
                )
            })
    }

    fn setting(&mut self, name: &str) -> Option<String> {
        let value = (self.lookup)(name);
        self.substituted.extend(value.clone());
        value
    }

    fn of_the_host(&self, name: &str) -> Option<String> {
        let workspace = || self.project().or_else(|| std::env::current_dir().ok());
        let path = match name {
            "workspaceFolder" | "workspaceRoot" | "workspacePath" | "CLAUDE_PROJECT_DIR" => {
                workspace()?
            }
            "workspaceFolderBasename" => workspace()?.file_name()?.into(),
            "extensionPath" | "CLAUDE_PLUGIN_ROOT" => {
                std::path::absolute(self.file).ok()?.parent()?.into()
            }
            "userHome" => std::env::home_dir()?,
            "cwd" => std::env::current_dir().ok()?,
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.into(),
            _ => return None,
        };
        path.into_os_string().into_string().ok()
    }
}

fn not_set(name: &str) -> String {
    format!("it needs the environment variable `{name}`, which is not set")
}
