//! Tells whether a change to a schema breaks those who rely on it.
//!
//! A change is safe only if that can be shown, so whatever cannot be decided counts as breaking.

mod containers;
mod fields;
mod inclusion;
mod scalars;
mod side;

use serde_json::Value;

use inclusion::{Gap, Lack};
use side::Side;

/// Which way a schema's values travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Callers send them, so whatever was valid must stay so.
    Input,
    /// Callers read them, so whatever is valid must have been so before.
    Output,
}

/// One way in which two schemas differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// A JSON pointer into the value, in which `*` stands for any item or key.
    pub path: String,
    /// Whether it may break a caller.
    pub is_breaking: bool,
    /// What changed there.
    pub message: String,
}

/// The differences between two schemas, breaking ones first. Descriptions and defaults do not count.
pub fn compare(old: &Value, new: &Value, direction: Direction) -> Vec<Difference> {
    let mut found = Vec::new();
    if direction == Direction::Input {
        // Callers sent it trusting that it would reach no log or record.
        for path in fields::exposed(old, new) {
            add(&mut found, &path, true, "is no longer secret".into());
        }
    }
    let (old, new) = (side::unlabelled(old), side::unlabelled(new));
    if old == new {
        return found;
    }
    let (before, after) = (Side::new(&old), Side::new(&new));
    let (promised, allowed) = match direction {
        Direction::Input => (&before, &after),
        Direction::Output => (&after, &before),
    };
    let (removed, added) = (fields::missing(&old, &new), fields::missing(&new, &old));
    let is_inside = |path: &str, fields: &[String]| {
        let mut rests = fields.iter().filter_map(|field| path.strip_prefix(field));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    for path in &removed {
        add(&mut found, path, true, "was removed".into());
    }
    for Gap { path, lack } in inclusion::gaps(promised, allowed) {
        if !is_inside(&path, &removed) {
            add(&mut found, &path, true, describe(&lack, direction, true));
        }
    }
    for path in &added {
        add(&mut found, path, false, "was added".into());
    }
    for Gap { path, lack } in inclusion::gaps(allowed, promised) {
        let is_known = is_inside(&path, &removed) || is_inside(&path, &added);
        if !is_known && !matches!(lack, Lack::Proof(_)) {
            add(&mut found, &path, false, describe(&lack, direction, false));
        }
    }
    found
}

/// Leaves out repeats, and safe changes to a place that is broken anyway.
fn add(found: &mut Vec<Difference>, path: &str, is_breaking: bool, message: String) {
    let covers = |earlier: &Difference| {
        earlier.path == path && (earlier.message == message || earlier.is_breaking && !is_breaking)
    };
    if !found.iter().any(covers) {
        found.push(Difference {
            path: path.to_owned(),
            is_breaking,
            message,
        });
    }
}

fn describe(lack: &Lack, direction: Direction, is_breaking: bool) -> String {
    let (of_values, of_absence) = match (direction, is_breaking) {
        (Direction::Input, true) => ("no longer accepts", "is now required"),
        (Direction::Input, false) => ("now accepts", "is now optional"),
        (Direction::Output, true) => ("may now be", "may now be missing"),
        (Direction::Output, false) => ("is no longer", "is now always present"),
    };
    match lack {
        Lack::Values(values) => format!("{of_values} {values}"),
        Lack::Absence => of_absence.into(),
        Lack::Proof(subject) => format!("{subject} changed, and that cannot be shown to be safe"),
    }
}
