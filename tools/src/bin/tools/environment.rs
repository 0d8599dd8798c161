//! Settings from the environment and a `.env` file.

use std::collections::HashMap;
use std::path::Path;

use tool_runtime::text_file::{Setting, read_settings};

/// The settings that leave the account less protected when they go missing.
const LIMITS: [&str; 6] = [
    "MAX_AMOUNT",
    "MAX_FEE",
    "DAILY_BUDGET",
    "ALLOWED_RECIPIENTS",
    "ORACLE_MAX_AGE",
    "RECEIPT_TIMEOUT",
];

pub struct Environment {
    file: HashMap<String, String>,
}

impl Environment {
    /// No file is no error. Neither is a folder, since Python's environments often have this name.
    pub fn with_file(path: &Path) -> Result<Self, String> {
        for (name, _) in std::env::vars_os() {
            let name = name.to_string_lossy();
            // Windows finds a variable in any letter case.
            let is_found = |limit: &str| cfg!(windows) && limit.eq_ignore_ascii_case(&name);
            if let Some(limit) = misspelt_limit(&name).filter(|limit| !is_found(limit)) {
                return Err(format!(
                    "the environment sets {name}, which looks like a misspelling of {limit}"
                ));
            }
        }
        if !path.is_file() {
            return Ok(Self {
                file: HashMap::new(),
            });
        }
        let file = guarded(read_settings(path)?)
            .map_err(|(line, fault)| format!("{}, line {line}: {fault}", path.display()))?;
        Ok(Self { file })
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

/// The limit that `name` is not, but was probably meant to be.
fn misspelt_limit(name: &str) -> Option<&'static str> {
    let letters = |name: &str| {
        name.to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    };
    let written = letters(name)
        .replace("MAXIMUM", "MAX")
        .replace("AMT", "AMOUNT")
        .replace("DAILYLIMIT", "DAILYBUDGET");
    LIMITS
        .into_iter()
        .filter(|limit| *limit != name)
        .find(|limit| {
            let (meant, reversed) = (letters(limit), limit.rsplit('_').collect::<String>());
            // Two slips are allowed only where they cannot reach everyday names such as MAX_COUNT.
            let slips = if meant.len() > 6 && written.starts_with(&meant[..5]) {
                2
            } else {
                1
            };
            written == reversed || strsim::damerau_levenshtein(&written, &meant) <= slips
        })
}
