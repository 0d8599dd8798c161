// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Token} from "./Token.sol";

/// The price of one WETH in the vault's asset, times 1e18.
contract Oracle {
    Token public immutable asset;
    Token public immutable weth;
    address public immutable owner;
    uint256 private immutable assetUnit;
    uint256 private immutable wethUnit;
    uint256 private price;

    constructor(Token asset_, Token weth_, address owner_, uint256 price_) {
        (asset, weth, owner, price) = (asset_, weth_, owner_, price_);
        assetUnit = 10 ** asset_.decimals();
        wethUnit = 10 ** weth_.decimals();
    }

    function setPrice(uint256 price_) external {
        require(msg.sender == owner, "owner");
        require(price_ > 0 && price_ <= 1e30, "price out of range");
        price = price_;
    }

    function getPrice(address) external view returns (uint256) {
        return price;
    }

    function toAsset(uint256 wethAmount) external view returns (uint256) {
        return wethAmount * price * assetUnit / (wethUnit * 1e18);
    }

    function toWeth(uint256 assetAmount) external view returns (uint256) {
        return assetAmount * wethUnit * 1e18 / (price * assetUnit);
    }
}
