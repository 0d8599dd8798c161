//! Prices from Chainlink's feeds.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::text::excerpt;
use tool_runtime::{RegistryBuilder, ToolError, discover, tool};

use crate::chain::{Account, Chain, Figures, Origin, Reads, decimal, sol};

/// Most feeds answer at least once a day, give or take a few minutes.
const DEFAULT_MAX_AGE: Duration = Duration::from_secs(86_400 + 600);
const MAX_DESCRIPTION_CHARS: usize = 60;

sol! {
    function decimals() returns (uint8);
    function description() returns (string);
    function latestRoundData() returns (uint80 roundId, int256 answer, uint256 startedAt, uint256 updatedAt, uint80 answeredInRound);
}

struct Feeds {
    chain: Chain,
    max_age: Duration,
}

/// `get_oracle_price`, which refuses an answer older than `max_age`: a day and ten minutes unless given.
pub fn tools(chain: Option<Chain>, max_age: Option<Duration>) -> RegistryBuilder {
    let (all, max_age) = (discover!(crate::oracle), max_age.unwrap_or(DEFAULT_MAX_AGE));
    match chain {
        Some(chain) => all.provide(Feeds { chain, max_age }),
        None => all.all_unavailable("set RPC_URL, or try it with --sandbox"),
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Quote {
    /// What the feed says that it prices, such as "ETH / USD".
    description: Option<String>,
    #[serde(flatten)]
    figures: Figures<Price>,
    /// The decimals of the raw price.
    decimals: u8,
    /// When the feed last answered, in Unix seconds.
    updated_at: u64,
    /// How long before the block that was.
    age_seconds: u64,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
struct Price {
    price: String,
}

/// Reads the latest price from a Chainlink feed, with its age. A stale or non-positive answer is an error.
#[tool(
    title = "Read an oracle's price",
    read_only,
    open_world,
    retries = 2,
    tags("prices"),
    similes("on-chain price", "Chainlink")
)]
async fn get_oracle_price(
    /// The feed's 0x address.
    feed: Account,
    #[inject] feeds: &Feeds,
) -> Result<Quote, ToolError> {
    let mut reads = Reads::new();
    let round = reads.add(feed.0, latestRoundDataCall {});
    let decimals = reads.add(feed.0, decimalsCall {});
    let description = reads.add(feed.0, descriptionCall {});
    let answers = feeds.chain.read(&reads).await?;
    let (round, decimals) = (answers.get(round)?, answers.get(decimals)?);

    let updated_at = round.updatedAt.saturating_to();
    let (age, limit) = (
        answers.timestamp().saturating_sub(updated_at),
        feeds.max_age.as_secs(),
    );
    let refuse = |why: String| Err(ToolError::failed(format!("the feed {feed} {why}")));
    if !round.answer.is_positive() {
        return refuse(format!(
            "answers {}, and a price must be positive",
            round.answer
        ));
    } else if updated_at == 0
        || round.answeredInRound < round.roundId && !round.answeredInRound.is_zero()
    {
        return refuse("is stale: its latest round has no answer of its own".to_owned());
    } else if updated_at > answers.timestamp() {
        return refuse("dates its answer in the future, so its age is unknown".to_owned());
    } else if age > limit {
        return refuse(format!(
            "is stale: its answer is {age} seconds old, over the limit of {limit} (ORACLE_MAX_AGE)"
        ));
    }
    let price = round.answer.into_raw();
    let description = answers.get(description).ok();
    Ok(Quote {
        description: description.map(|text| excerpt(&text, MAX_DESCRIPTION_CHARS)),
        figures: Figures {
            raw: Price {
                price: price.to_string(),
            },
            human: Price {
                price: decimal(price, decimals),
            },
        },
        decimals,
        updated_at,
        age_seconds: age,
        chain: answers.origin,
    })
}
