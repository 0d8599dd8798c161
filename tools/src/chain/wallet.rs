//! The account that writes, and what signs for it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use alloy_consensus::{SignableTransaction, TxEip1559};
use alloy_network::TxSigner;
use alloy_primitives::{Address, B256, Bytes, Signature, U256, keccak256};
use alloy_signer::Signer;
use alloy_signer_local::PrivateKeySigner;
use tool_runtime::ToolError;

use super::{Amount, keystore};

const DEFAULT_RECEIPT_TIMEOUT: Duration = Duration::from_secs(120);

/// An account, usually with something that signs for it on one chain.
#[derive(Clone)]
pub struct Wallet {
    address: Address,
    signing: Signing,
    pub(super) chain_id: Option<u64>,
    pub(super) max_fee: Option<U256>,
    pub(super) receipt_timeout: Duration,
}

#[derive(Clone)]
enum Signing {
    Key(Arc<PrivateKeySigner>),
    Transactions(Arc<dyn TxSigner<Signature> + Send + Sync>),
    Hashes(Arc<dyn Signer + Send + Sync>),
    Elsewhere,
}

impl Wallet {
    /// The wallet of a key written as 64 hexadecimal digits, with or without `0x`.
    pub fn from_key(key: &str, chain_id: u64) -> Result<Self, ToolError> {
        let key: B256 = key
            .trim()
            .parse()
            .map_err(|_| ToolError::failed("a private key is 64 hexadecimal digits"))?;
        Self::from_secret(key, chain_id)
    }

    /// The wallet in an encrypted JSON keystore, as geth, Foundry and ethers write them.
    pub fn from_keystore(path: &Path, password: &str, chain_id: u64) -> Result<Self, ToolError> {
        let json = tool_runtime::text_file::read_private(path)
            .map_err(|error| ToolError::failed(format!("cannot read the keystore: {error}")))?;
        Self::from_secret(
            keystore::decrypt(&json, password).map_err(ToolError::failed)?,
            chain_id,
        )
    }

    /// The wallet of any of alloy's signers, such as a KMS key or a hardware wallet.
    pub fn from_signer(
        signer: impl TxSigner<Signature> + Send + Sync + 'static,
        chain_id: u64,
    ) -> Self {
        let (address, signing) = (signer.address(), Signing::Transactions(Arc::new(signer)));
        Self::new(address, signing, Some(chain_id))
    }

    /// The wallet of a signer that can only sign hashes.
    pub fn from_hash_signer(signer: impl Signer + Send + Sync + 'static, chain_id: u64) -> Self {
        let (address, signing) = (signer.address(), Signing::Hashes(Arc::new(signer)));
        Self::new(address, signing, Some(chain_id))
    }

    /// An account that signs elsewhere. Its writes are simulated, and returned as unsigned transactions.
    pub fn unsigned(address: Address) -> Self {
        Self::new(address, Signing::Elsewhere, None)
    }

    fn from_secret(key: B256, chain_id: u64) -> Result<Self, ToolError> {
        let signer = PrivateKeySigner::from_bytes(&key)
            .map_err(|_| ToolError::failed("the private key is not a valid secp256k1 key"))?;
        let (address, signing) = (signer.address(), Signing::Key(Arc::new(signer)));
        Ok(Self::new(address, signing, Some(chain_id)))
    }

    fn new(address: Address, signing: Signing, chain_id: Option<u64>) -> Self {
        Self {
            address,
            signing,
            chain_id,
            max_fee: None,
            receipt_timeout: DEFAULT_RECEIPT_TIMEOUT,
        }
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
        self.address
    }

    pub(super) fn can_sign(&self) -> bool {
        !matches!(self.signing, Signing::Elsewhere)
    }

    /// The transaction's hash and its bytes.
    pub(super) async fn sign(&self, transaction: TxEip1559) -> Result<(B256, Bytes), ToolError> {
        let unsigned = || ToolError::failed("the signer did not sign the transaction");
        let hash = transaction.signature_hash();
        let signature = match &self.signing {
            Signing::Key(key) => key.sign_hash(&hash).await,
            Signing::Transactions(signer) => {
                signer.sign_transaction(&mut transaction.clone()).await
            }
            Signing::Hashes(signer) => signer.sign_hash(&hash).await,
            Signing::Elsewhere => return Err(unsigned()),
        };
        // A remote signer's words may hold its credentials, so they stay out of the message.
        let signature = signature.map_err(|error| unsigned().with_source(error))?;
        // Nodes take only the lower of a signature's two forms, and a KMS may give either.
        let signature = signature.normalized_s();
        // Someone else's signer may use another key, or change what it signs.
        if !matches!(self.signing, Signing::Key(_))
            && signature.recover_address_from_prehash(&hash).ok() != Some(self.address)
        {
            let address = self.address;
            return Err(ToolError::failed(format!(
                "the signature is not that of {address} on this transaction"
            )));
        }
        let mut raw = Vec::new();
        transaction.into_signed(signature).eip2718_encode(&mut raw);
        Ok((keccak256(&raw), raw.into()))
    }
}

impl fmt::Debug for Wallet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wallet")
            .field("address", &self.address)
            .field("chain_id", &self.chain_id)
            .finish_non_exhaustive()
    }
}
