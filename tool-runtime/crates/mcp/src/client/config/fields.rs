//! Typed reading of a JSON object that a person wrote.

use std::collections::HashSet;
use std::time::Duration;

use jsonc_parser::ast::{Object, Value};

/// An object whose keys are distinct. A `null` counts as absent.
pub(super) struct Fields<'a>(&'a Object<'a>);

impl<'a> Fields<'a> {
    pub(super) fn new(object: &'a Object<'a>) -> Result<Self, String> {
        let mut seen = HashSet::new();
        match object
            .properties
            .iter()
            .find(|member| !seen.insert(member.name.as_str()))
        {
            Some(repeated) => Err(format!("`{}` is given twice", repeated.name.as_str())),
            None => Ok(Self(object)),
        }
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (&'a str, &'a Value<'a>)> + use<'a> {
        let members = self
            .0
            .properties
            .iter()
            .map(|member| (member.name.as_str(), &member.value));
        members.filter(|(_, value)| value.as_null_keyword().is_none())
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a Value<'a>> {
        self.members()
            .find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The object at the end of a path of keys, if they all lead to objects.
    pub(super) fn at(&self, path: &[&str]) -> Result<Option<Self>, String> {
        let object = (path.iter()).try_fold(self.0, |object, key| object.get_object(key));
        object.map(Self::new).transpose()
    }

    pub(super) fn one_of<'k>(&self, keys: &[&'k str]) -> Result<Option<&'k str>, String> {
        let mut present = keys.iter().copied().filter(|key| self.get(key).is_some());
        match (present.next(), present.next()) {
            (Some(first), Some(second)) => {
                Err(format!("it has both `{first}` and `{second}`; keep one"))
            }
            (only, _) => Ok(only),
        }
    }

    fn read<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl Fn(&'a Value<'a>) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let read = |value| read(value).ok_or_else(|| format!("`{key}` must be {wanted}"));
        self.get(key).map(read).transpose()
    }

    pub(super) fn object(&self, key: &str) -> Result<Option<Self>, String> {
        self.read(key, "an object", Value::as_object)?
            .map(Self::new)
            .transpose()
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<String>, String> {
        let is_one_line = |text: &String| !text.trim().contains(char::is_control);
        let wanted = r"one line of text (in a Windows path, write each \ as \\)";
        self.read(key, wanted, |value| scalar(value).filter(is_one_line))
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>, String> {
        self.read(key, "true or false", |value| {
            scalar(value)?.to_lowercase().parse().ok()
        })
    }

    pub(super) fn seconds(&self, key: &str) -> Result<Option<Duration>, String> {
        self.read(key, "a positive number of seconds", |value| {
            let seconds = scalar(value)?
                .parse()
                .ok()
                .filter(|seconds| *seconds > 0.0)?;
            Duration::try_from_secs_f64(seconds).ok()
        })
    }

    pub(super) fn list(&self, key: &str) -> Result<Option<Vec<String>>, String> {
        self.read(key, "an array of strings", |value| {
            value.as_array()?.elements.iter().map(scalar).collect()
        })
    }

    pub(super) fn pairs(&self, key: &str) -> Result<Vec<(&'a str, String)>, String> {
        let members = self
            .object(key)?
            .into_iter()
            .flat_map(|object| object.members());
        let pair = |(name, value)| match scalar(value) {
            Some(value) => Ok((name, value)),
            None => Err(format!("`{name}` in `{key}` must be a string")),
        };
        members.map(pair).collect()
    }
}

/// People write a port or a switch without quotes.
fn scalar(value: &Value<'_>) -> Option<String> {
    match value {
        Value::StringLit(text) => Some(text.value.to_string()),
        Value::NumberLit(number) => Some(number.value.to_owned()),
        Value::BooleanLit(flag) => Some(flag.value.to_string()),
        _ => None,
    }
}
