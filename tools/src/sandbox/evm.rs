//! Running calls and transactions on revm.

use alloy_consensus::{Signed, TxEip1559};
use alloy_primitives::{B256, U64, U256, keccak256};
use revm::context::result::ExecutionResult;
use revm::context::{BlockEnv, CfgEnv, FrameStack, TxEnv};
use revm::database::WrapDatabaseRef;
use revm::handler::instructions::EthInstructions;
use revm::handler::{EthPrecompiles, MainnetContext, MainnetEvm};
use revm::{Context, ExecuteEvm, MainContext};

use super::CHAIN_ID;
use super::ledger::{BASE_FEE, BLOCK_SECONDS, Change, Ledger, State};
use crate::chain::wire::{Accessed, Call, MinedTransaction, Receipt};

const TRANSACTION_GAS: u64 = 1 << 24;

type Evm<'a> = MainnetEvm<MainnetContext<WrapDatabaseRef<State<'a>>>>;

impl Ledger {
    /// Runs calls one after another on the state after `block`, for free, and keeps nothing. They
    /// run in that block itself or, as a simulation does, in the next.
    pub fn try_calls(
        &self,
        block: u64,
        in_next_block: bool,
        calls: Vec<Call>,
    ) -> Result<Vec<ExecutionResult>, String> {
        let mut evm = self.evm(block, in_next_block);
        evm.ctx.cfg.disable_nonce_check = true;
        evm.ctx.cfg.disable_eip3607 = true;
        evm.ctx.block.basefee = 0;
        calls
            .into_iter()
            .map(|call| evm.transact_one(unsigned(call)))
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())
    }

    /// Mines a signed EIP-1559 transaction.
    pub fn mine_signed(&mut self, raw: &[u8]) -> Result<B256, String> {
        use alloy_consensus::transaction::RlpEcdsaDecodableTx;

        let signed: Signed<TxEip1559> =
            TxEip1559::eip2718_decode(&mut &*raw).map_err(|_| "not an EIP-1559 transaction")?;
        let caller = signed.recover_signer().map_err(|_| "invalid signature")?;
        let transaction = signed.strip_signature();
        let env = TxEnv {
            tx_type: 2,
            caller,
            gas_limit: transaction.gas_limit,
            gas_price: transaction.max_fee_per_gas,
            gas_priority_fee: Some(transaction.max_priority_fee_per_gas),
            kind: transaction.to,
            value: transaction.value,
            data: transaction.input,
            nonce: transaction.nonce,
            chain_id: Some(transaction.chain_id),
            access_list: transaction.access_list,
            ..TxEnv::default()
        };
        let hash = keccak256(raw);
        self.mine(hash, env).map(|_| hash)
    }

    /// Mines a call from any account without its signature, and fails if it reverts.
    pub fn execute(&mut self, call: Call) -> Result<B256, String> {
        let mut env = TxEnv {
            gas_price: BASE_FEE.into(),
            ..unsigned(call)
        };
        env.nonce = self
            .state_at(self.head().number.to())
            .account(env.caller)
            .unwrap_or_default()
            .nonce;
        let hash = keccak256([env.caller.as_slice(), &env.nonce.to_be_bytes()].concat());
        if self.mine(hash, env)? {
            Ok(hash)
        } else {
            Err("the transaction reverted".to_owned())
        }
    }

    /// Says whether the transaction succeeded. One that reverts is mined all the same.
    fn mine(&mut self, hash: B256, env: TxEnv) -> Result<bool, String> {
        let (parent, timestamp) = (
            self.head().number.to(),
            self.head().timestamp.to::<u64>() + BLOCK_SECONDS,
        );
        let accessed = env.access_list.iter().map(|item| Accessed {
            address: item.address,
        });
        let transaction = MinedTransaction {
            hash,
            from: env.caller,
            nonce: Some(U64::from(env.nonce)),
            to: env.kind.to().copied(),
            input: env.data.clone(),
            value: Some(env.value).filter(|value| !value.is_zero()),
            access_list: (!env.access_list.is_empty()).then(|| accessed.collect()),
        };
        let outcome = self
            .evm(parent, true)
            .transact(env)
            .map_err(|error| error.to_string())?;
        let changes = outcome
            .state
            .into_iter()
            .filter(|(_, account)| account.is_touched())
            .map(|(address, account)| Change {
                address,
                balance: account.info.balance,
                nonce: account.info.nonce,
                code: account
                    .info
                    .code
                    .as_ref()
                    .filter(|_| account.is_created())
                    .map(|code| code.original_bytes()),
                storage: account
                    .changed_storage_slots()
                    .map(|(slot, value)| (*slot, value.present_value))
                    .collect(),
            });
        let succeeded = outcome.result.is_success();
        let receipt = Receipt {
            transaction_hash: hash,
            block_number: U64::from(parent + 1),
            status: U64::from(succeeded),
            gas_used: U64::from(outcome.result.tx_gas_used()),
            logs: if succeeded {
                outcome.result.into_logs()
            } else {
                Vec::new()
            },
        };
        self.seal(timestamp, Some((transaction, receipt)), changes.collect());
        Ok(succeeded)
    }

    fn evm(&self, block: u64, in_next_block: bool) -> Evm<'_> {
        let ahead = u64::from(in_next_block);
        let timestamp =
            self.blocks[block as usize].header.timestamp.to::<u64>() + ahead * BLOCK_SECONDS;
        let env = BlockEnv {
            number: U256::from(block + ahead),
            timestamp: U256::from(timestamp),
            basefee: BASE_FEE,
            ..BlockEnv::default()
        };
        let ctx = Context::mainnet()
            .with_ref_db(self.state_at(block))
            .with_block(env)
            .with_cfg(CfgEnv::new().with_chain_id(CHAIN_ID));
        Evm {
            instruction: EthInstructions::new_mainnet_with_spec(ctx.cfg.spec),
            precompiles: EthPrecompiles::new(ctx.cfg.spec),
            // revm's builder allocates eight frames, which costs more than most reads do.
            frame_stack: FrameStack::new(),
            inspector: (),
            ctx,
        }
    }
}

fn unsigned(call: Call) -> TxEnv {
    TxEnv {
        caller: call.from.unwrap_or_default(),
        kind: call.to.into(),
        data: call.data,
        value: call.value.unwrap_or_default(),
        gas_limit: call.gas.map_or(TRANSACTION_GAS, |gas| gas.to()),
        chain_id: Some(CHAIN_ID),
        ..TxEnv::default()
    }
}
