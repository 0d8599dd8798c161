//! The everyday packs as a command line sets them up, from options and environment variables.

// What is used here depends on which packs are compiled in.
#![cfg_attr(
    not(all(
        feature = "figma",
        feature = "files",
        feature = "http",
        feature = "n8n",
        feature = "prices"
    )),
    allow(unused)
)]

use std::error::Error;
use std::path::PathBuf;

use tool_runtime::{RegistryBuilder, discover};

type Configured<T = RegistryBuilder> = Result<T, Box<dyn Error + Send + Sync>>;

/// The tools of a pack that needs settings, with or without them.
enum Pack {
    On(RegistryBuilder),
    Off(RegistryBuilder),
}

/// What the operator lets the packs reach.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
#[group(id = "packs")]
pub struct Options {
    /// Offer the file tools, confined to this folder
    #[cfg(feature = "files")]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,

    /// Let http_request read from this host without consent, even if it is private (repeatable)
    #[cfg(feature = "http")]
    #[arg(long, global = true, value_name = "HOST[:PORT]", value_delimiter = ',')]
    pub allow_host: Vec<crate::http::AllowedHost>,
}

/// Adds every pack that is compiled in. One that is not configured is marked unavailable, with
/// what would turn it on.
///
/// `offers_private_data` says whether other tools, such as imported ones, can read private data.
/// If they or a pack can, `http_request` needs consent for each host that the options do not allow.
/// `setting` looks up an environment variable; an empty one counts as unset.
///
/// # Errors
/// When an option or a variable is set to something unusable.
pub fn add(
    builder: RegistryBuilder,
    options: &Options,
    offers_private_data: bool,
    setting: impl Fn(&str) -> Option<String>,
) -> Configured {
    let setting = |name: &str| setting(name).filter(|value| !value.trim().is_empty());
    let private_packs: [Pack; _] = [
        #[cfg(feature = "figma")]
        figma(setting)?,
        #[cfg(feature = "files")]
        files(options)?,
        #[cfg(feature = "n8n")]
        n8n(setting)?,
    ];
    let offers_private_data =
        offers_private_data || private_packs.iter().any(|pack| matches!(pack, Pack::On(_)));
    let public_packs: [RegistryBuilder; _] = [
        #[cfg(feature = "calculator")]
        discover!(crate::calculator),
        #[cfg(feature = "dates")]
        discover!(crate::dates),
        #[cfg(feature = "http")]
        http(options, offers_private_data),
        #[cfg(feature = "prices")]
        prices(setting)?,
        #[cfg(feature = "text")]
        discover!(crate::text),
    ];
    let packs = private_packs.map(|(Pack::On(tools) | Pack::Off(tools))| tools);
    Ok(packs
        .into_iter()
        .chain(public_packs)
        .fold(builder, RegistryBuilder::merge))
}

#[cfg(feature = "http")]
fn http(options: &Options, offers_private_data: bool) -> RegistryBuilder {
    let network = crate::http::Network::allowing(options.allow_host.clone());
    discover!(crate::http).provide(if offers_private_data {
        network.confirm_hosts_except(options.allow_host.clone())
    } else {
        network
    })
}

#[cfg(feature = "figma")]
fn figma(setting: impl Fn(&str) -> Option<String>) -> Configured<Pack> {
    use crate::figma::Figma;
    let tools = discover!(crate::figma);
    let Some(token) = setting("FIGMA_ACCESS_TOKEN") else {
        return Ok(Pack::Off(
            tools.all_unavailable("set FIGMA_ACCESS_TOKEN to turn it on"),
        ));
    };
    let base_url = setting("FIGMA_BASE_URL").unwrap_or_else(|| Figma::BASE_URL.into());
    Ok(Pack::On(tools.provide(Figma::new(&base_url, &token)?)))
}

#[cfg(feature = "files")]
fn files(options: &Options) -> Configured<Pack> {
    use crate::files::Root;
    let tools = discover!(crate::files);
    let Some(folder) = &options.root else {
        return Ok(Pack::Off(
            tools.all_unavailable("pass --root DIR to turn it on"),
        ));
    };
    let root = Root::open(folder)
        .map_err(|error| format!("cannot use --root {}: {error}", folder.display()))?;
    Ok(Pack::On(tools.provide(root)))
}

#[cfg(feature = "n8n")]
fn n8n(setting: impl Fn(&str) -> Option<String>) -> Configured<Pack> {
    let tools = discover!(crate::n8n);
    let Some((base_url, key)) = setting("N8N_BASE_URL").zip(setting("N8N_API_KEY")) else {
        return Ok(Pack::Off(tools.all_unavailable(
            "set N8N_BASE_URL and N8N_API_KEY to turn it on",
        )));
    };
    let n8n = crate::n8n::N8n::new(&base_url, &key)?;
    Ok(Pack::On(tools.provide(
        match setting("N8N_WEBHOOK_HEADER") {
            Some(header) => n8n.with_webhook_header(&header)?,
            None => n8n,
        },
    )))
}

#[cfg(feature = "prices")]
fn prices(setting: impl Fn(&str) -> Option<String>) -> Configured {
    use crate::prices::{CoinGecko, Plan};
    let pro = setting("COINGECKO_PRO_API_KEY").map(Plan::Pro);
    let plan = pro
        .or_else(|| setting("COINGECKO_DEMO_API_KEY").map(Plan::Demo))
        .unwrap_or(Plan::Keyless);
    let base_url = setting("COINGECKO_BASE_URL").unwrap_or_else(|| plan.base_url().into());
    Ok(discover!(crate::prices).provide(CoinGecko::new(&base_url, &plan)?))
}
