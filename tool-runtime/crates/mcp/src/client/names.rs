//! Names for imported tools that every provider takes.

use std::collections::HashMap;

const LONGEST: usize = 64;

/// `server_tool` for each tool. A name that is too long, or that its respelling makes ambiguous,
/// ends in a hash of the original, so that it is the same in every run and in any order.
pub(super) fn portable<'a>(server: &str, tools: impl Iterator<Item = &'a str>) -> Vec<String> {
    let originals: Vec<_> = tools.map(|tool| format!("{server}_{tool}")).collect();
    let mut uses = HashMap::<_, usize>::new();
    for original in &originals {
        *uses.entry(respell(original)).or_default() += 1;
    }
    let name = |original: &String| {
        let name = respell(original);
        if name.len() <= LONGEST && (name == *original || uses[&name] == 1) {
            return name;
        }
        let suffix = format!("_{:08x}", fnv1a(original));
        format!(
            "{}{suffix}",
            &name[..name.len().min(LONGEST - suffix.len())]
        )
    };
    originals.iter().map(name).collect()
}

pub(super) fn prefix(server: &str) -> String {
    respell(&format!("{server}_"))
}

fn respell(name: &str) -> String {
    let mut name = name.replace(
        |letter: char| !letter.is_ascii_alphanumeric() && letter != '-',
        "_",
    );
    if name.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        name.insert(0, '_');
    }
    name
}

/// The standard library's hasher may change between releases.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
