//! The URI templates of RFC 6570 that can be read backwards: `{x}`, `{+x}` and a closing `{?a,b}`.

use std::borrow::Cow;

/// A resource's address, perhaps with variables.
///
/// | Form | Matches |
/// |---|---|
/// | `{x}` | Some text without `/`, `?` or `#` |
/// | `{+x}` | Some text that may hold `/`; a template has at most one |
/// | `{?a,b}` | A query with any of these keys, in any order; it ends the template |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UriTemplate {
    /// The text before, between and after the path's variables.
    literals: Vec<String>,
    path: Vec<String>,
    /// Which of the path's variables may hold `/`.
    reserved: Option<usize>,
    query: Vec<String>,
}

/// Each variable that a URI gives, with its decoded value.
pub type Variables<'a> = Vec<(&'a str, Cow<'a, str>)>;

impl UriTemplate {
    /// Reads a template.
    ///
    /// # Errors
    /// A sentence that says what to change.
    pub fn parse(text: &str) -> Result<Self, String> {
        let scheme = text.split_once(':').map_or("", |(scheme, _)| scheme);
        let fits_scheme = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        if !scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            || !scheme.chars().all(fits_scheme)
        {
            return Err("a URI starts with a scheme, as `notes://{id}` does".into());
        }
        if let Some(refused) = text.chars().find(|c| c.is_whitespace() || c.is_control()) {
            return Err(format!("a URI cannot hold {refused:?}; percent-encode it"));
        }
        let mut pieces = text.split('{');
        let mut template = Self {
            literals: pieces.next().into_iter().map(Into::into).collect(),
            path: Vec::new(),
            reserved: None,
            query: Vec::new(),
        };
        for piece in pieces {
            let (expression, literal) = piece.split_once('}').ok_or("a `{` is not closed")?;
            template.add(expression, literal)?;
        }
        if template.has_literal(&['}']) {
            return Err("a `}` has no `{`".into());
        }
        let names: Vec<_> = template.variables().collect();
        for (index, name) in names.iter().enumerate() {
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(format!(
                    "`{name}` is not a variable's name; the forms are `{{x}}`, `{{+x}}` and `{{?a,b}}`"
                ));
            }
            if names[..index].contains(name) {
                return Err(format!("the variable `{name}` is used twice"));
            }
        }
        Ok(template)
    }

    fn add(&mut self, expression: &str, literal: &str) -> Result<(), &'static str> {
        let query = expression.strip_prefix('?');
        if !self.query.is_empty() || (query.is_some() && !literal.is_empty()) {
            return Err("`{?…}` must end the template");
        }
        if let Some(keys) = query {
            if self.has_literal(&['?', '#']) {
                return Err("`{?…}` cannot follow a `?` or `#`");
            }
            self.query = keys.split(',').map(Into::into).collect();
            return Ok(());
        }
        if self.literals.last().is_some_and(String::is_empty) {
            return Err("two variables need some text between them, or they cannot be told apart");
        }
        let reserved = expression.strip_prefix('+');
        if reserved.is_some() && self.reserved.replace(self.path.len()).is_some() {
            return Err("only one variable can be `{+x}`, or they cannot be told apart");
        }
        self.path.push(reserved.unwrap_or(expression).into());
        self.literals.push(literal.into());
        Ok(())
    }

    fn has_literal(&self, any_of: &[char]) -> bool {
        self.literals.iter().any(|text| text.contains(any_of))
    }

    /// The names of the variables, in order.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.path.iter().chain(&self.query).map(String::as_str)
    }

    /// The variables that every matching URI gives: those outside the query.
    pub fn required_variables(&self) -> &[String] {
        &self.path
    }

    /// Of two templates that match a URI, the one for which this is greater is the closer fit.
    pub fn specificity(&self) -> impl Ord + use<> {
        let fixed_text: usize = self.literals.iter().map(String::len).sum();
        (fixed_text, self.reserved.is_none(), self.query.is_empty())
    }

    /// Whether the two differ only in their variables' names, so that one would hide the other.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        (&self.literals, self.reserved, self.query.is_empty())
            == (&other.literals, other.reserved, other.query.is_empty())
    }

    /// A sentence for each variable that is not one of `parameters`, and each of those that is not
    /// a variable.
    pub fn disagreements(&self, parameters: &[&str]) -> Vec<String> {
        let unbound = self.variables().filter(|name| !parameters.contains(name));
        let unused = parameters
            .iter()
            .filter(|name| self.variables().all(|variable| variable != **name));
        unbound
            .map(|name| {
                format!("the URI has the variable `{name}`, but no parameter has that name")
            })
            .chain(unused.map(|name| {
                format!(
                    "the parameter `{name}` is not in the URI; add `{{{name}}}` or `{{?{name}}}`"
                )
            }))
            .collect()
    }

    /// The variables' values in `uri`, or `None` if it has another form. It takes linear time.
    ///
    /// # Errors
    /// When it has this form, but a value is badly encoded or could lead out of a folder.
    pub fn read<'a>(&'a self, uri: &'a str) -> Result<Option<Variables<'a>>, String> {
        let parts = (!self.query.is_empty()).then(|| uri.split_once('?'));
        let (path, query) = parts
            .flatten()
            .map_or((uri, None), |(path, query)| (path, Some(query)));
        let has_fragment = query.is_some_and(|query| query.contains('#'));
        let Some(mut variables) = self.split(path).filter(|_| !has_fragment) else {
            return Ok(None);
        };
        let pairs = query.into_iter().flat_map(|query| query.split('&'));
        for pair in pairs.filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if !self.query.iter().any(|known| known == key) {
                return Err(format!(
                    "its query takes only `{}`",
                    self.query.join("`, `")
                ));
            }
            if variables.iter().any(|(name, _)| *name == key) {
                return Err(format!("`{key}` is given twice"));
            }
            variables.push((key, value.into()));
        }
        for (index, (name, value)) in variables.iter_mut().enumerate() {
            // Most are names and numbers, which need no decoding and can lead nowhere.
            if value.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                continue;
            }
            if value.contains('%') {
                let malformed = || format!("`{name}` is not percent-encoded UTF-8");
                *value = percent_decode(value).ok_or_else(malformed)?.into();
            }
            if let Some(fault) = value_fault(value, index < self.path.len()) {
                return Err(format!("`{name}` {fault}"));
            }
        }
        Ok(Some(variables))
    }

    /// Works inwards from both ends, leaving the middle to the variable that may hold the most.
    fn split<'a>(&'a self, path: &'a str) -> Option<Variables<'a>> {
        let mut rest = path.strip_prefix(self.literals.first()?.as_str())?;
        let Some(last) = self.path.len().checked_sub(1) else {
            return rest.is_empty().then(Vec::new);
        };
        // Comparing with an empty `String`, whose pointer dangles, is slow on some processors.
        if let Some(ending) = self.literals.last().filter(|ending| !ending.is_empty()) {
            rest = rest.strip_suffix(ending.as_str())?;
        }
        let middle = self.reserved.unwrap_or(last);
        let names = self.path.iter().map(String::as_str);
        let mut variables: Variables<'a> = names.map(|name| (name, "".into())).collect();
        for (variable, after) in variables.iter_mut().zip(&self.literals[1..=middle]) {
            let least = rest.chars().next()?.len_utf8();
            let end = least + find(&rest[least..], after)?;
            (variable.1, rest) = (rest[..end].into(), &rest[end + after.len()..]);
        }
        for (variable, before) in (variables.iter_mut().zip(&self.literals).skip(middle + 1)).rev()
        {
            let (latest, _) = rest.char_indices().next_back()?;
            let end = rest[..latest].rfind(before.as_str())?;
            (variable.1, rest) = (rest[end + before.len()..].into(), &rest[..end]);
        }
        variables[middle].1 = rest.into();
        let fits = |(index, (_, value)): (usize, &(&str, Cow<'_, str>))| {
            !value.is_empty() && (self.reserved == Some(index) || !value.contains(['/', '?', '#']))
        };
        variables.iter().enumerate().all(fits).then_some(variables)
    }
}

/// A search for a string takes longer to set up than one for a byte takes to finish.
fn find(text: &str, literal: &str) -> Option<usize> {
    match literal.as_bytes() {
        [only] => text.bytes().position(|byte| byte == *only),
        _ => text.find(literal),
    }
}

/// Values are often joined to a folder's path, and must then stay inside it.
fn value_fault(value: &str, is_in_path: bool) -> Option<&'static str> {
    let is_absolute = match value.as_bytes() {
        [b'/' | b'\\', ..] => true,
        [drive, b':', b'/' | b'\\', ..] => drive.is_ascii_alphabetic(),
        _ => false,
    };
    if value.contains(|c: char| c == '\0' || (is_in_path && c.is_control())) {
        Some("holds a control character")
    } else if value.split(['/', '\\']).any(|segment| segment == "..") {
        Some("holds a `..` segment")
    } else {
        (is_in_path && is_absolute).then_some("is an absolute path")
    }
}

fn percent_decode(text: &str) -> Option<String> {
    let (mut bytes, mut decoded) = (text.bytes(), Vec::with_capacity(text.len()));
    while let Some(byte) = bytes.next() {
        let mut digit = || char::from(bytes.next()?).to_digit(16);
        decoded.push(match byte {
            b'%' => u8::try_from(digit()? * 16 + digit()?).ok()?,
            _ => byte,
        });
    }
    String::from_utf8(decoded).ok()
}
