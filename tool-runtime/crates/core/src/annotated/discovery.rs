//! Finds the annotated functions in the places that `discover!` names.

use std::collections::HashSet;
use std::panic::Location;
use std::ptr;

use super::descriptor::Descriptor;
use crate::tool::{BuildError, IntoTool, Tool};

pub struct Entry(pub &'static Descriptor);

inventory::collect!(Entry);

/// The tools in `places`, which are paths as written in the module `here`.
#[track_caller]
pub fn discover(here: &str, places: &[&str]) -> Vec<Result<Tool, BuildError>> {
    let mut linked: Vec<_> = inventory::iter::<Entry>().map(|entry| entry.0).collect();
    // The linker's order is arbitrary, and errors should read the same every time.
    linked.sort_by_key(|descriptor| (descriptor.module, descriptor.location.line()));
    let has_tools = |module: &String| {
        linked
            .iter()
            .any(|descriptor| is_within(descriptor.module, module))
    };

    let (mut modules, mut tools) = (Vec::new(), Vec::new());
    for place in places {
        match meanings(here, place).into_iter().find(has_tools) {
            Some(module) => modules.push(module),
            None => tools.push(Err(nothing_in(place, &linked))),
        }
    }
    linked.retain(|descriptor| {
        modules
            .iter()
            .any(|module| is_within(descriptor.module, module))
    });
    tools.extend(
        one_for_each_definition(linked)
            .into_iter()
            .map(IntoTool::into_tool),
    );
    tools
}

/// The modules that a path may stand for. As in Rust, a child of `here` comes before a crate.
fn meanings(here: &str, place: &str) -> Vec<String> {
    let place = place.replace(' ', "");
    let mut module: Vec<_> = here.split("::").collect();
    for segment in place.split("::") {
        match segment {
            // Rustdoc merges doctests, each of which is written as a crate, into modules of one.
            "crate" if here.starts_with("doctest_bundle_") => module.truncate(2),
            "crate" => module.truncate(1),
            "super" => drop(module.pop()),
            "self" => {}
            name => module.push(name),
        }
    }
    vec![module.join("::"), place]
}

fn is_within(module: &str, place: &str) -> bool {
    module
        .strip_prefix(place)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Keeps every implementation that runs here, and a definition only if it has none.
fn one_for_each_definition(found: Vec<&'static Descriptor>) -> Vec<&'static Descriptor> {
    let (mut kept, idle): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|descriptor| descriptor.implementation.is_some());
    let identity = |descriptor: &&Descriptor| ptr::from_ref(descriptor.definition());
    let mut seen: HashSet<_> = kept.iter().map(identity).collect();
    kept.extend(
        idle.into_iter()
            .filter(|descriptor| seen.insert(identity(descriptor))),
    );
    kept
}

#[track_caller]
fn nothing_in(place: &str, linked: &[&Descriptor]) -> BuildError {
    let mut modules: Vec<_> = linked.iter().map(|descriptor| descriptor.module).collect();
    modules.dedup();
    let advice = match modules.join("`, `") {
        none if none.is_empty() => "put `#[tool]` on an async function there".to_owned(),
        some => format!(
            "there are tools in `{some}` (name a renamed or re-exported place as `path as \"its::own::path\"`)"
        ),
    };
    let (place, caller) = (place.replace(' ', ""), Location::caller());
    BuildError::new(format!(
        "`discover!` ({}:{}) found no tools in `{place}`; {advice}",
        caller.file(),
        caller.line()
    ))
}

/// A [`RegistryBuilder`](crate::RegistryBuilder) with the `#[tool]` functions of the crates and
/// modules named, and of the modules inside them. With no names, it has this crate's.
///
/// Nothing else is registered, so a dependency cannot add a tool of its own. A place that has no
/// tools fails [`build`](crate::RegistryBuilder::build).
///
/// ```
/// mod weather {
///     /// Says whether it will rain.
///     #[tool_runtime::tool]
///     async fn will_it_rain() -> bool {
///         true
///     }
/// }
///
/// fn main() -> Result<(), tool_runtime::BuildError> {
///     let registry = tool_runtime::discover!(weather).build()?;
///     assert!(registry.has("will_it_rain"));
///     Ok(())
/// }
/// ```
///
/// Tools are matched by the path that they are defined at. Give that path for a dependency that
/// you renamed, or a module that is re-exported: `discover!(defi::vault as "tools::vault")`.
#[macro_export]
macro_rules! discover {
    () => {
        $crate::discover!(@in &["crate"])
    };
    (@in $places:expr) => {
        $crate::RegistryBuilder::of_version(::core::option_env!("CARGO_PKG_VERSION"))
            .register_many($crate::__private::discover(::core::module_path!(), $places))
    };
    ($($($segment:ident)::+ $(as $defined_at:literal)?),+ $(,)?) => {{
        // A crate that the code never names is not linked.
        $(use $($segment)::+::{};)+
        let places = [$([$($defined_at,)? ::core::stringify!($($segment)::+)][0]),+];
        $crate::discover!(@in &places)
    }};
}
