//! A URI template on the first line, and a URI on the second.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tool_runtime_rules::UriTemplate;

fuzz_target!(|text: &str| {
    let (source, uri) = text.split_once('\n').unwrap_or((text, text));
    let Ok(template) = UriTemplate::parse(source) else {
        return;
    };
    let Ok(Some(variables)) = template.read(uri) else {
        return;
    };
    let path = source.split("{?").next().unwrap_or_default();
    let mut expanded = path.to_owned();
    for (name, value) in &variables {
        assert_eq!(template.variables().filter(|own| own == name).count(), 1);
        assert!(!value.contains('\0'));
        assert!(value.split(['/', '\\']).all(|segment| segment != ".."));
    }
    for name in template.required_variables() {
        let (_, value) = variables.iter().find(|(own, _)| own == name).unwrap();
        assert!(!value.is_empty() && !value.starts_with(['/', '\\']));
        expanded = expanded.replace(&format!("{{{name}}}"), value);
        expanded = expanded.replace(&format!("{{+{name}}}"), value);
    }
    // Where nothing was encoded, putting the values back gives the URI again.
    if !uri.contains(['%', '{']) {
        let has_query = path.len() < source.len();
        let given = uri.split_once('?').filter(|_| has_query);
        assert_eq!(expanded, given.map_or(uri, |(path, _)| path));
    }
});
