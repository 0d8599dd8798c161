// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Oracle} from "./Oracle.sol";
import {Token} from "./Token.sol";

/// Lends WETH against the vault's asset. Interest is paid from reserves, and nobody is liquidated.
contract Pool {
    struct Balance {
        uint192 amount;
        uint64 since;
    }

    uint256 private constant SUPPLY_RATE_BPS = 500;
    uint256 private constant BORROW_RATE_BPS = 200;
    uint256 private constant MAX_LTV_BPS = 9500;

    Oracle public immutable oracle;
    Token private immutable asset;
    Token private immutable weth;
    mapping(address => Balance) private supplied;
    mapping(address => Balance) private borrowed;

    constructor(Oracle oracle_) {
        (oracle, asset, weth) = (oracle_, oracle_.asset(), oracle_.weth());
    }

    modifier staysCovered() {
        _;
        require(_collateral(msg.sender) >= _locked(msg.sender), "not enough collateral");
    }

    function supply(uint256 amount) external {
        supplied[msg.sender] = _now(_collateral(msg.sender) + amount);
        asset.transferFrom(msg.sender, address(this), amount);
    }

    function withdraw(uint256 amount) external staysCovered {
        supplied[msg.sender] = _now(_collateral(msg.sender) - amount);
        asset.transfer(msg.sender, amount);
    }

    function borrow(uint256 amount) external staysCovered {
        borrowed[msg.sender] = _now(_debt(msg.sender) + amount);
        weth.transfer(msg.sender, amount);
    }

    function repay(uint256 amount) external {
        borrowed[msg.sender] = _now(_debt(msg.sender) - amount);
        weth.transferFrom(msg.sender, address(this), amount);
    }

    function getUnderlyingValue(address user, Token token) external view returns (uint256) {
        return token == asset ? _collateral(user) : 0;
    }

    function getUserDebt(address user, Token token) external view returns (uint256) {
        return token == weth ? _debt(user) : 0;
    }

    /// The collateral that the user's debt does not need.
    function withdrawable(address user) external view returns (uint256) {
        (uint256 collateral, uint256 locked) = (_collateral(user), _locked(user));
        return collateral > locked ? collateral - locked : 0;
    }

    function _locked(address user) private view returns (uint256) {
        return oracle.toAsset(_debt(user)) * 10_000 / MAX_LTV_BPS;
    }

    function _collateral(address user) private view returns (uint256) {
        return _withInterest(supplied[user], SUPPLY_RATE_BPS);
    }

    function _debt(address user) private view returns (uint256) {
        return _withInterest(borrowed[user], BORROW_RATE_BPS);
    }

    function _withInterest(Balance memory balance, uint256 rateBps) private view returns (uint256) {
        uint256 amount = balance.amount;
        return amount + amount * rateBps * (block.timestamp - balance.since) / (10_000 * 365 days);
    }

    function _now(uint256 amount) private view returns (Balance memory) {
        require(amount <= type(uint192).max, "amount too large");
        return Balance(uint192(amount), uint64(block.timestamp));
    }
}
