//! Settings from the environment and a `.env` file.

use std::collections::HashMap;
use std::path::Path;

use tool_runtime::text_file::{Setting, read_settings};

use crate::limit_names::{LIMITS, misspelt_limit, reworded_limit};

#[derive(Default)]
pub struct Environment {
    file: HashMap<String, String>,
    /// The error for the file's first name that puts a limit in other words.
    reworded: Option<String>,
}

impl Environment {
    /// No file is no error. Neither is a folder, since Python's environments often have this name.
    pub fn with_file(path: &Path) -> Result<Self, String> {
        // A link that leads nowhere is an error, since the limits may be in the file that it lost.
        if path.symlink_metadata().is_err() || path.is_dir() {
            return Ok(Self::default());
        }
        let locate = |(line, fault)| format!("{}, line {line}: {fault}", path.display());
        let listed = read_settings(path)?;
        let reworded = listed.iter().find_map(|setting| {
            let limit = reworded_limit(&setting.name).filter(|_| !setting.value.is_empty())?;
            let fault = format!("the name reads like a limit, but only {limit} sets that one");
            Some(locate((setting.line, fault)))
        });
        let file = guarded(listed).map_err(locate)?;
        Ok(Self { file, reworded })
    }

    /// Refuses a name that may have been meant as a limit. It may equally be another program's, so
    /// this is only for a run that has an account to protect.
    pub fn check_limit_names(&self) -> Result<(), String> {
        for (name, _) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
            let name = name.to_string_lossy();
            // Windows finds a variable in any letter case.
            let is_found = |limit: &str| cfg!(windows) && limit.eq_ignore_ascii_case(&name);
            let is_unset = |limit: &&str| self.get(limit).is_none_or(|it| it.trim().is_empty());
            let meant = misspelt_limit(&name).or_else(|| reworded_limit(&name).filter(is_unset));
            if let Some(limit) = meant.filter(|limit| !is_found(limit)) {
                return Err(format!(
                    "the environment sets {name}, which looks like a misspelling of {limit}"
                ));
            }
        }
        self.reworded.clone().map_or(Ok(()), Err)
    }

    /// The real environment wins, but a blank there does not lift the file's limit.
    pub fn get(&self, name: &str) -> Option<String> {
        std::env::var_os(name)
            .map(|value| value.to_string_lossy().into_owned())
            .filter(|value| !(LIMITS.contains(&name) && value.trim().is_empty()))
            .or_else(|| self.file.get(name).cloned())
    }

    pub fn of_file(&self) -> HashMap<String, String> {
        self.file.clone()
    }

    pub fn is_only_in_file(&self, name: &str) -> bool {
        self.file.get(name).is_some_and(|value| !value.is_empty())
            && std::env::var_os(name).is_none()
    }

    /// Lets the file set the options that have an environment variable, such as the store.
    pub fn defaults_for(&self, parser: clap::Command) -> clap::Command {
        parser.mut_args(|option| {
            match option
                .get_env()
                .and_then(|name| self.file.get(name.to_str()?))
            {
                Some(value) if !value.is_empty() => {
                    option.default_value(value.clone()).hide_default_value(true)
                }
                _ => option,
            }
        })
    }
}

/// The file's settings by name, unless one of them could drop a limit.
fn guarded(listed: Vec<Setting>) -> Result<HashMap<String, String>, (usize, String)> {
    let mut settings = HashMap::new();
    for Setting {
        line, name, value, ..
    } in listed
    {
        if let Some(limit) = misspelt_limit(&name) {
            return Err((
                line,
                format!("the name looks like a misspelling of {limit}"),
            ));
        }
        if let Some(limit) = LIMITS.iter().find(|limit| value.contains(*limit)) {
            let fault = format!("the value takes in {limit}, which needs a line of its own");
            return Err((line, fault));
        }
        let earlier = settings.insert(name.clone(), value.clone());
        if LIMITS.contains(&&*name)
            && earlier.is_some_and(|earlier| !earlier.is_empty() && earlier != value)
        {
            return Err((line, format!("{name} is set a second time")));
        }
    }
    Ok(settings)
}
