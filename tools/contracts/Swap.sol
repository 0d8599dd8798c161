// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Oracle} from "./Oracle.sol";

/// Trades from its reserves at the oracle's price, without fee or slippage.
contract Swap {
    Oracle private immutable oracle;

    constructor(Oracle oracle_) {
        oracle = oracle_;
    }

    function sellWeth(uint256 amount) external returns (uint256 proceeds) {
        proceeds = oracle.toAsset(amount);
        oracle.weth().transferFrom(msg.sender, address(this), amount);
        oracle.asset().transfer(msg.sender, proceeds);
    }

    function buyWeth(uint256 amount) external {
        oracle.asset().transferFrom(msg.sender, address(this), oracle.toAsset(amount));
        oracle.weth().transfer(msg.sender, amount);
    }
}
