// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {LeverageStrategy} from "../../../contracts/LeverageStrategy.sol";
import {Pool} from "../../../contracts/Pool.sol";
import {Router} from "../../../contracts/Router.sol";
import {Strategy} from "../../../contracts/Strategy.sol";
import {Swap} from "../../../contracts/Swap.sol";
import {ERC20} from "../../../contracts/Token.sol";
import {Vault} from "../../../contracts/Vault.sol";

/// The ways in which a transaction can succeed and achieve nothing, or do harm. Mirrored in world.rs.
enum Fault {
    None,
    NeverRepays,
    RepaysDearly,
    FailsSilently,
    StrandsLoan,
    KeepsDebt,
    RouterOnly,
    IgnoresSettings,
    WantsSpareGas,
    KeepsFunds,
    Closed,
    LosesSome,
    LosesMuch
}

/// Behaves until anyone switches a fault on, which a test can do between simulation and mining.
abstract contract Switchable {
    Fault internal fault;

    function setFault(Fault fault_) external {
        fault = fault_;
    }
}

contract FaultyLeverage is LeverageStrategy, Switchable {
    error Broken();

    constructor(Router router_, Pool pool_, Swap swap_) LeverageStrategy(router_, pool_, swap_) {}

    function setLeverageParams(uint8 maxDepth_, uint256 borrowFactor_) public override {
        require(fault != Fault.RouterOnly, "not router");
        if (fault != Fault.IgnoresSettings) super.setLeverageParams(maxDepth_, borrowFactor_);
    }

    function togglePause() public override {
        require(fault != Fault.RouterOnly, "not router");
        if (fault != Fault.IgnoresSettings) super.togglePause();
    }

    function deleverageAll(uint256 maxLoops) public override {
        require(fault != Fault.FailsSilently, Broken());
        require(fault != Fault.WantsSpareGas || gasleft() > 1_200_000, Broken());
        if (fault == Fault.NeverRepays || fault == Fault.RepaysDearly) {
            if (fault == Fault.RepaysDearly) super.deleverageAll(1);
            pool.withdraw(pool.withdrawable(address(this)));
        } else {
            super.deleverageAll(maxLoops);
        }
        if (fault == Fault.LosesSome || fault == Fault.LosesMuch) {
            uint256 slippage = fault == Fault.LosesSome ? 15 ether : 30 ether;
            pool.withdraw(slippage);
            token.transfer(address(pool), slippage);
        }
    }

    function _invest(uint256 amount) internal override {
        require(fault != Fault.FailsSilently, Broken());
        if (fault != Fault.StrandsLoan) return super._invest(amount);
        pool.supply(amount);
        pool.borrow(oracle.toWeth(amount / 2));
    }

    function _release(uint256 amount) internal override {
        require(fault != Fault.FailsSilently, Broken());
        if (fault == Fault.KeepsDebt) Strategy._release(amount);
        else super._release(amount);
    }
}

/// Burns all its gas when a strategy fails with a message.
contract FaultyRouter is Router {
    constructor(Vault vault_) Router(vault_) {}

    function _reason(bytes memory revertData) internal pure override returns (string memory) {
        if (revertData.length > 4) {
            assembly {
                invalid()
            }
        }
        return "revert";
    }
}

contract FaultyVault is Vault, Switchable {
    constructor(ERC20 asset_, Router router_, address treasury_) Vault(asset_, router_, treasury_) {}

    function deposit(uint256 amount) public override returns (uint256) {
        require(fault != Fault.Closed, "closed");
        if (fault != Fault.KeepsFunds) return super.deposit(amount);
        asset.transferFrom(msg.sender, address(this), amount);
        emit Deposit(msg.sender, amount, 0);
        return 0;
    }

    function withdraw(uint256 shares) public override returns (uint256) {
        if (fault != Fault.KeepsFunds) return super.withdraw(shares);
        emit Withdraw(msg.sender, convertToAssets(shares), shares);
        _burn(msg.sender, shares);
        return 0;
    }
}

/// An Aave pool, provider and oracle in one, on which an account's address is its LTV in percent.
/// Everyone is liquidated at 95%, as in e-mode.
contract EModePool {
    uint256 public constant BASE_CURRENCY_UNIT = 1e8;
    address public immutable ADDRESSES_PROVIDER = address(this);
    address public immutable getPriceOracle = address(this);

    function getUserAccountData(address user) external pure returns (uint256[6] memory) {
        uint256 ltv = uint160(user);
        return [100e8, ltv * 1e8, 0, 9500, 9300, 95e18 / ltv];
    }
}
