// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Pool} from "./Pool.sol";
import {Router} from "./Router.sol";
import {Token} from "./Token.sol";

/// Supplies the vault's asset to the pool and earns its interest.
contract Strategy {
    Token public immutable token;
    Pool public immutable pool;
    Router public immutable router;
    /// Principal: whatever the strategy is worth above it is profit.
    uint256 public deposited;

    event Harvested(uint256 profit);

    constructor(Router router_, Pool pool_) {
        (router, pool, token) = (router_, pool_, pool_.oracle().asset());
        token.approve(address(pool_), type(uint256).max);
    }

    modifier onlyRouter() {
        require(msg.sender == address(router), "not router");
        _;
    }

    function invest(uint256 amount) external onlyRouter {
        deposited += amount;
        _invest(amount);
    }

    function withdrawToVault(uint256 requested) external onlyRouter returns (uint256 amount) {
        uint256 worth = strategyBalance();
        amount = _min(requested, worth);
        if (amount == 0) return 0;
        deposited -= deposited * amount / worth;
        _release(amount);
    }

    function harvest() external onlyRouter {
        uint256 worth = strategyBalance();
        if (worth <= deposited) return;
        _release(worth - deposited);
        emit Harvested(worth - deposited);
    }

    function strategyBalance() public view virtual returns (uint256) {
        return _collateral() + token.balanceOf(address(this));
    }

    function _invest(uint256 amount) internal virtual {
        pool.supply(amount);
    }

    function _release(uint256 amount) internal virtual {
        uint256 idle = token.balanceOf(address(this));
        if (idle < amount) pool.withdraw(amount - idle);
        token.transfer(address(router.vault()), amount);
    }

    function _collateral() internal view returns (uint256) {
        return pool.getUnderlyingValue(address(this), token);
    }

    function _min(uint256 a, uint256 b) internal pure returns (uint256) {
        return a < b ? a : b;
    }
}
