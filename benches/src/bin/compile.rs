//! What tools cost to compile: a crate of 200, written for us as functions and as methods, for rmcp and for rig.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use benches::{Goal, duration};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const TOOLS: usize = 200;
const ROUNDS: usize = 3;

/// A user's crate for one framework.
struct Project {
    name: &'static str,
    dependencies: String,
    source: fn(usize) -> String,
}

fn main() -> Result<()> {
    let runtime = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tool-runtime");
    let derives = "schemars = \"1\"\nserde = { version = \"1\", features = [\"derive\"] }";
    let projects = [
        Project {
            name: "ours",
            dependencies: format!("tool-runtime = {{ path = {runtime:?} }}"),
            source: ours,
        },
        Project {
            name: "for-rmcp",
            dependencies: format!("rmcp = \"3.17\"\n{derives}"),
            source: rmcp,
        },
        Project {
            name: "for-rig",
            dependencies: format!(
                "rig-core = {{ version = \"0.44\", default-features = false, features = [\"derive\"] }}\nserde_json = \"1\"\n{derives}"
            ),
            source: rig,
        },
        Project {
            name: "our-methods",
            dependencies: format!("tool-runtime = {{ path = {runtime:?} }}"),
            source: our_methods,
        },
    ];
    let (mut check, mut debug) = ([f64::MAX; 4], [f64::MAX; 4]);
    for project in &projects {
        project.write(1)?;
        project.cargo(&["check"])?;
        project.cargo(&["build"])?;
    }
    for _ in 0..ROUNDS {
        for (index, project) in projects.iter().enumerate() {
            check[index] = check[index].min(project.compile_time("check")?);
            debug[index] = debug[index].min(project.compile_time("build")?);
        }
    }
    let [ours, rmcp, ..] = &projects;
    let bytes = [ours.bytes_for_each_tool()?, rmcp.bytes_for_each_tool()?];
    let crates = [ours.crates()?, rmcp.crates()?];

    println!(
        "{TOOLS} tools, CPU time  {:>14}{:>14}{:>14}",
        "tool-runtime", "rmcp", "rig"
    );
    for (work, [ours, rmcp, rig, _]) in [("cargo check", check), ("debug build", debug)] {
        println!(
            "{work:<21}{:>14}{:>14}{:>14}",
            duration(ours),
            duration(rmcp),
            duration(rig)
        );
    }
    // rmcp's tools are methods already, and rig's cannot be.
    for (work, [_, rmcp, _, ours]) in [("methods, check", check), ("methods, debug", debug)] {
        println!("{work:<21}{:>14}{:>14}", duration(ours), duration(rmcp));
    }
    println!(
        "{:<21}{:>14.0}{:>14.0}",
        "stripped bytes a tool", bytes[0], bytes[1]
    );
    println!("{:<21}{:>14}{:>14}\n", "crates", crates[0], crates[1]);
    let faster = Goal {
        must: 3.0,
        aim: 5.0,
    };
    faster.report("cargo check", check[0], check[1].min(check[2]));
    faster.report("Debug build", debug[0], debug[1].min(debug[2]));
    faster.report("cargo check, methods", check[3], check[1]);
    faster.report("Debug build, methods", debug[3], debug[1]);
    Goal {
        must: 3.0,
        aim: 6.0,
    }
    .report("Stripped bytes a tool", bytes[0], bytes[1]);
    let verdict = if crates[0] <= 45 { "met" } else { "MISSED" };
    println!(
        "{:<36} {:>6}    at most 45, aim 30: {verdict}",
        "Crates", crates[0]
    );
    Ok(())
}

impl Project {
    fn home() -> Result<PathBuf> {
        Ok(std::env::current_exe()?.with_file_name("projects"))
    }

    fn write(&self, tools: usize) -> Result<()> {
        let Self {
            name,
            dependencies,
            source,
        } = self;
        let folder = Self::home()?.join(name);
        fs::create_dir_all(folder.join("src"))?;
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n\n[dependencies]\n{dependencies}\n\n\
             [profile.release]\nstrip = true\n\n[workspace]\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        Ok(fs::write(folder.join("src/main.rs"), source(tools))?)
    }

    fn cargo(&self, arguments: &[&str]) -> Result<String> {
        let output = Command::new(env!("CARGO"))
            .args(arguments)
            .current_dir(Self::home()?.join(self.name))
            .env("CARGO_TARGET_DIR", Self::home()?.join("target"))
            .env("CARGO_INCREMENTAL", "0")
            .output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Nanoseconds of CPU for this crate alone, its macros' expansion included.
    fn compile_time(&self, command: &str) -> Result<f64> {
        let used = || -> Result<f64> {
            let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
            Ok((usage.user_time() + usage.system_time()).num_nanoseconds() as f64)
        };
        self.write(TOOLS)?;
        let before = used()?;
        self.cargo(&[command])?;
        Ok(used()? - before)
    }

    fn bytes_for_each_tool(&self) -> Result<f64> {
        let size = |tools| -> Result<f64> {
            self.write(tools)?;
            self.cargo(&["build", "--release"])?;
            Ok(Self::home()?
                .join("target/release")
                .join(self.name)
                .metadata()?
                .len() as f64)
        };
        Ok((size(TOOLS)? - size(1)?) / (TOOLS - 1) as f64)
    }

    /// Every crate that is compiled for this one.
    fn crates(&self) -> Result<usize> {
        let tree = self.cargo(&["tree", "--edges", "normal,build", "--prefix", "none"])?;
        let crates = tree
            .lines()
            .skip(1)
            .map(|line| line.trim_end_matches(" (*)"));
        Ok(crates.collect::<BTreeSet<_>>().len())
    }
}

fn each(tools: usize, tool: impl Fn(usize) -> String) -> String {
    (0..tools).map(tool).collect()
}

/// A body that differs for each tool, so that no two are merged.
fn body(n: usize) -> String {
    format!("(city.len() as u32 + days * {n} + u32::from(metric.is_some())).to_string()")
}

fn our_tools(tools: usize, receiver: &str) -> String {
    each(tools, |n| {
        format!(
            "/// Forecasts the weather in region {n}.
            #[tool_runtime::tool]
            async fn forecast_{n}({receiver}
                /// The city's name.
                city: String,
                /// How many days.
                #[arg(min = 1, max = 14)] days: u32,
                /// Whether to use metric units.
                metric: Option<bool>,
            ) -> String {{ {} }}\n",
            body(n)
        )
    })
}

fn ours(tools: usize) -> String {
    let tools = our_tools(tools, "");
    format!(
        "{tools}fn main() {{ std::hint::black_box(tool_runtime::discover!().build().unwrap()); }}"
    )
}

fn our_methods(tools: usize) -> String {
    let methods = our_tools(tools, "&self,");
    format!(
        "struct Tools;
        #[tool_runtime::toolset] impl Tools {{ {methods} }}
        fn main() {{ std::hint::black_box(tool_runtime::discover!().provide(Tools).build().unwrap()); }}"
    )
}

fn rmcp(tools: usize) -> String {
    let types = each(tools, |n| {
        format!(
            "#[derive(serde::Deserialize, schemars::JsonSchema)]
            struct Forecast{n} {{
                /// The city's name.
                city: String,
                /// How many days.
                #[schemars(range(min = 1, max = 14))] days: u32,
                /// Whether to use metric units.
                metric: Option<bool>,
            }}\n"
        )
    });
    let methods = each(tools, |n| {
        format!(
            "/// Forecasts the weather in region {n}.
            #[rmcp::tool]
            async fn forecast_{n}(&self, Parameters(Forecast{n} {{ city, days, metric }}): Parameters<Forecast{n}>) -> String {{ {} }}\n",
            body(n)
        )
    });
    format!(
        "use rmcp::handler::server::wrapper::Parameters;
        {types}struct Tools;
        #[rmcp::tool_router] impl Tools {{ {methods} }}
        fn main() {{ std::hint::black_box(Tools::tool_router()); }}"
    )
}

fn rig(tools: usize) -> String {
    let functions = each(tools, |n| {
        format!(
            "/// Forecasts the weather in region {n}.
            #[rig_core::rig_tool(params(city = \"The city's name.\", days = \"How many days.\", metric = \"Whether to use metric units.\"))]
            async fn forecast_{n}(city: String, days: u32, metric: Option<bool>) -> Result<String, rig_core::tool::ToolExecutionError> {{ Ok({}) }}\n",
            body(n)
        )
    });
    let uses = each(tools, |n| format!("keep(Forecast{n});\n"));
    // The least that makes the compiler emit a tool's schema, decoder and body.
    format!(
        "{functions}fn keep<T: rig_core::tool::Tool>(tool: T) {{
            use std::hint::black_box;
            black_box(tool.parameters());
            if let Ok(arguments) = serde_json::from_str(black_box(\"\")) {{
                let mut context = Default::default();
                let _: std::pin::Pin<Box<dyn Future<Output = _>>> = black_box(Box::pin(tool.call(&mut context, arguments)));
            }}
        }}
        fn main() {{ {uses} }}"
    )
}
