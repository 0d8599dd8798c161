//! A signing key and the operator's limits on it.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use alloy_consensus::{SignableTransaction, TxEip1559};
use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use tool_runtime::ToolError;

use super::{Amount, keystore};

const DEFAULT_RECEIPT_TIMEOUT: Duration = Duration::from_secs(120);

/// A key that signs for one chain.
#[derive(Clone)]
pub struct Wallet {
    signer: PrivateKeySigner,
    pub(crate) chain_id: u64,
    pub(super) max_fee: Option<U256>,
    pub(super) receipt_timeout: Duration,
}

impl Wallet {
    /// The wallet of a key written as 64 hexadecimal digits, with or without `0x`.
    pub fn from_key(key: &str, chain_id: u64) -> Result<Self, ToolError> {
        let key: B256 = key
            .trim()
            .parse()
            .map_err(|_| ToolError::failed("a private key is 64 hexadecimal digits"))?;
        Self::new(key, chain_id)
    }

    /// The wallet in an encrypted JSON keystore, as geth, Foundry and ethers write them.
    pub fn from_keystore(path: &Path, password: &str, chain_id: u64) -> Result<Self, ToolError> {
        let json = tool_runtime::text_file::read_private(path)
            .map_err(|error| ToolError::failed(format!("cannot read the keystore: {error}")))?;
        Self::new(
            keystore::decrypt(&json, password).map_err(ToolError::failed)?,
            chain_id,
        )
    }

    fn new(key: B256, chain_id: u64) -> Result<Self, ToolError> {
        let signer = PrivateKeySigner::from_bytes(&key)
            .map_err(|_| ToolError::failed("the private key is not a valid secp256k1 key"))?;
        Ok(Self {
            signer,
            chain_id,
            max_fee: None,
            receipt_timeout: DEFAULT_RECEIPT_TIMEOUT,
        })
    }

    /// Caps what one call may spend on gas, in the chain's own coin.
    pub fn max_fee(self, fee: Amount) -> Result<Self, ToolError> {
        Ok(Self {
            max_fee: Some(fee.in_base_units(18).map_err(ToolError::failed)?),
            ..self
        })
    }

    /// How long to wait for a receipt before answering "outcome unknown". Two minutes unless set.
    #[must_use]
    pub fn receipt_timeout(self, receipt_timeout: Duration) -> Self {
        Self {
            receipt_timeout,
            ..self
        }
    }

    /// The account that signs and pays.
    pub fn address(&self) -> Address {
        self.signer.address()
    }

    /// The transaction's hash and its bytes.
    pub(super) fn sign(&self, transaction: TxEip1559) -> Result<(B256, Bytes), ToolError> {
        let signature = self
            .signer
            .sign_hash_sync(&transaction.signature_hash())
            .map_err(|_| ToolError::failed("the transaction could not be signed"))?;
        let mut raw = Vec::new();
        transaction.into_signed(signature).eip2718_encode(&mut raw);
        Ok((keccak256(&raw), raw.into()))
    }
}

impl fmt::Debug for Wallet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wallet")
            .field("address", &self.address())
            .field("chain_id", &self.chain_id)
            .finish_non_exhaustive()
    }
}
