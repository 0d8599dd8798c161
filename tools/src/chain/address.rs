//! Addresses and hashes as people and models write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use alloy_primitives::{Address, B256};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An address that passed its EIP-55 checksum, or was written in one letter case and so has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Account(pub Address);

impl FromStr for Account {
    type Err = &'static str;

    // The text is never repeated: a private key pasted in the wrong place would end up here.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "an address is 0x and 40 hexadecimal digits; names are not resolved";
        let text = text.trim();
        let digits = text
            .strip_prefix("0x")
            .or(text.strip_prefix("0X"))
            .filter(|digits| digits.len() == 40)
            .ok_or(SHAPE)?;
        let address = Address::from_str(digits).map_err(|_| SHAPE)?;
        let mixed_case = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
        if mixed_case && address.to_checksum(None)[2..] != *digits {
            return Err(
                "the address fails its checksum, so it probably has a typo; copy it again from its source",
            );
        }
        Ok(Self(address))
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Account {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Account {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Account {
    fn schema_name() -> Cow<'static, str> {
        "Account".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

/// A transaction's hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(inline, description = "")]
pub struct TransactionHash(#[schemars(with = "String")] pub B256);

impl<'de> Deserialize<'de> for TransactionHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let hash = String::deserialize(deserializer)?.trim().parse();
        hash.map(Self)
            .map_err(|_| de::Error::custom("a transaction's hash is 0x and 64 hexadecimal digits"))
    }
}
