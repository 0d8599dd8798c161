//! The chain's blocks, and its state as of any of them.

use std::convert::Infallible;
use std::time::SystemTime;

use alloy_primitives::map::HashMap;
use alloy_primitives::{Address, B256, Bytes, U64, U128, U256, keccak256};
use revm::DatabaseRef;
use revm::state::{AccountInfo, Bytecode};
use serde::{Deserialize, Serialize};

use crate::chain::WAD;
use crate::chain::wire::{Header, MinedTransaction, Receipt};

pub(super) const BASE_FEE: u64 = 1_000_000_000;
pub(super) const BLOCK_SECONDS: u64 = 12;

/// A block carries its own changes to the state, so loading a chain executes nothing.
#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    pub header: Header,
    pub mined: Option<(MinedTransaction, Receipt)>,
    changes: Vec<Change>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Change {
    pub address: Address,
    pub balance: U256,
    pub nonce: u64,
    /// Only when the contract was created.
    pub code: Option<Bytes>,
    pub storage: Vec<(U256, U256)>,
}

/// Every value that something has had, with the block that set it, oldest first.
type History<T> = Vec<(u64, T)>;

fn as_of<T>(history: Option<&History<T>>, block: u64) -> Option<&T> {
    let history = history?;
    history[..history.partition_point(|(since, _)| *since <= block)]
        .last()
        .map(|(_, value)| value)
}

#[derive(Default)]
pub(super) struct Ledger {
    pub blocks: Vec<Block>,
    /// The block that a block's or a transaction's hash leads to.
    numbers: HashMap<B256, u64>,
    accounts: HashMap<Address, History<AccountInfo>>,
    storage: HashMap<(Address, U256), History<U256>>,
}

impl Ledger {
    /// A chain that starts now, on which these accounts can pay for gas.
    pub fn funding(accounts: &[Address]) -> Self {
        let balance = U256::from(10_000) * WAD;
        let changes = accounts.iter().map(|&address| Change {
            address,
            balance,
            nonce: 0,
            code: None,
            storage: Vec::new(),
        });
        let mut ledger = Self::default();
        ledger.seal(
            SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs(),
            None,
            changes.collect(),
        );
        ledger
    }

    pub fn head(&self) -> &Header {
        &self
            .blocks
            .last()
            .expect("a chain has its genesis block")
            .header
    }

    pub fn find(&self, hash: B256) -> Option<&Block> {
        self.numbers
            .get(&hash)
            .map(|&number| &self.blocks[number as usize])
    }

    pub fn state_at(&self, block: u64) -> State<'_> {
        State {
            ledger: self,
            block,
        }
    }

    pub fn seal(
        &mut self,
        timestamp: u64,
        mined: Option<(MinedTransaction, Receipt)>,
        changes: Vec<Change>,
    ) {
        let number = self.blocks.len() as u64;
        let header = Header {
            number: U64::from(number),
            hash: keccak256([number.to_be_bytes(), timestamp.to_be_bytes()].concat()),
            timestamp: U64::from(timestamp),
            base_fee_per_gas: Some(U128::from(BASE_FEE)),
        };
        self.push(Block {
            header,
            mined,
            changes,
        });
    }

    pub fn push(&mut self, block: Block) {
        let number = self.blocks.len() as u64;
        for change in &block.changes {
            let history = self.accounts.entry(change.address).or_default();
            let mut info = history
                .last()
                .map(|(_, info)| info.clone())
                .unwrap_or_default();
            (info.balance, info.nonce) = (change.balance, change.nonce);
            if let Some(code) = &change.code {
                (info.code_hash, info.code) =
                    (keccak256(code), Some(Bytecode::new_legacy(code.clone())));
            }
            history.push((number, info));
            for &(slot, value) in &change.storage {
                self.storage
                    .entry((change.address, slot))
                    .or_default()
                    .push((number, value));
            }
        }
        self.numbers.insert(block.header.hash, number);
        self.numbers.extend(
            block
                .mined
                .iter()
                .map(|(transaction, _)| (transaction.hash, number)),
        );
        self.blocks.push(block);
    }
}

/// The state after one block.
#[derive(Clone, Copy)]
pub(super) struct State<'a> {
    ledger: &'a Ledger,
    block: u64,
}

impl State<'_> {
    pub fn account(self, address: Address) -> Option<AccountInfo> {
        as_of(self.ledger.accounts.get(&address), self.block).cloned()
    }
}

impl DatabaseRef for State<'_> {
    type Error = Infallible;

    fn basic_ref(&self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        Ok(self.account(address))
    }

    /// Accounts come with their code, so only the empty code is ever asked for by hash.
    fn code_by_hash_ref(&self, _: B256) -> Result<Bytecode, Infallible> {
        Ok(Bytecode::default())
    }

    fn storage_ref(&self, address: Address, slot: U256) -> Result<U256, Infallible> {
        Ok(as_of(self.ledger.storage.get(&(address, slot)), self.block)
            .copied()
            .unwrap_or_default())
    }

    fn block_hash_ref(&self, number: u64) -> Result<B256, Infallible> {
        Ok(self
            .ledger
            .blocks
            .get(number as usize)
            .map(|block| block.header.hash)
            .unwrap_or_default())
    }
}
