// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Oracle} from "./Oracle.sol";
import {Pool} from "./Pool.sol";
import {Router} from "./Router.sol";
import {Strategy} from "./Strategy.sol";
import {Swap} from "./Swap.sol";
import {Token} from "./Token.sol";

/// Supplies the asset, borrows WETH against it, sells that for more of the asset, and repeats.
contract LeverageStrategy is Strategy {
    uint256 private constant WITHDRAWAL_LOOPS = 32;

    Token public immutable WETH;
    Oracle public immutable oracle;
    Swap private immutable swap;
    uint8 public maxDepth = 3;
    bool public paused;
    uint256 public borrowFactor = 6000;

    event InvestedLeveraged(uint256 initial, uint8 depth, uint256 supplied, uint256 borrowedWETH);
    event Deleveraged(uint256 repaid, uint256 redeemed);
    event PauseToggled(bool paused);
    event LeverageParamsUpdated(uint8 maxDepth, uint256 borrowFactor);

    constructor(Router router_, Pool pool_, Swap swap_) Strategy(router_, pool_) {
        (oracle, WETH, swap) = (pool_.oracle(), pool_.oracle().weth(), swap_);
        token.approve(address(swap_), type(uint256).max);
        WETH.approve(address(swap_), type(uint256).max);
        WETH.approve(address(pool_), type(uint256).max);
    }

    modifier onlyOwner() {
        require(msg.sender == router.owner(), Router.OwnableUnauthorizedAccount(msg.sender));
        _;
    }

    function setLeverageParams(uint8 maxDepth_, uint256 borrowFactor_) public virtual onlyOwner {
        require(maxDepth_ <= 6, "maxDepth too large");
        require(borrowFactor_ <= 8000, "borrowFactor too high");
        (maxDepth, borrowFactor) = (maxDepth_, borrowFactor_);
        emit LeverageParamsUpdated(maxDepth_, borrowFactor_);
    }

    function togglePause() public virtual onlyOwner {
        paused = !paused;
        emit PauseToggled(paused);
    }

    function deleverageAll(uint256 maxLoops) public virtual onlyRouter {
        require(!paused, "paused");
        (uint256 debt, uint256 collateral) = (borrowedWETH(), _collateral());
        require(debt == 0 || pool.withdrawable(address(this)) > 0, "the pool frees no collateral at this LTV");
        _repay(debt, maxLoops);
        emit Deleveraged(debt - borrowedWETH(), collateral - _collateral());
    }

    function borrowedWETH() public view returns (uint256) {
        return pool.getUserDebt(address(this), WETH);
    }

    function strategyBalance() public view override returns (uint256) {
        (uint256 held, uint256 owed) = (super.strategyBalance(), oracle.toAsset(borrowedWETH()));
        return held > owed ? held - owed : 0;
    }

    /// Priced debt over collateral, where 1e18 is 100%.
    function getLTV() external view returns (uint256) {
        if (borrowedWETH() == 0) return 0;
        return _collateral() == 0 ? type(uint256).max : oracle.toAsset(borrowedWETH()) * 1e18 / _collateral();
    }

    function getLeverageState() external view returns (uint256, uint256, uint256, uint256, uint8) {
        return (deposited, borrowedWETH(), strategyBalance(), maxDepth, maxDepth);
    }

    function _invest(uint256 amount) internal virtual override {
        require(!paused, "paused");
        pool.supply(amount);
        (uint256 added, uint256 supplied, uint256 borrowed) = (amount, amount, 0);
        for (uint8 depth; depth < maxDepth; depth++) {
            uint256 loan = oracle.toWeth(added * borrowFactor / 10_000);
            if (loan == 0) break;
            pool.borrow(loan);
            added = swap.sellWeth(loan);
            pool.supply(added);
            (supplied, borrowed) = (supplied + added, borrowed + loan);
        }
        emit InvestedLeveraged(amount, maxDepth, supplied, borrowed);
    }

    /// Repays the same share of the debt as it releases of the equity, so the LTV stays as it was.
    function _release(uint256 amount) internal virtual override {
        _repay(borrowedWETH() * amount / strategyBalance(), WITHDRAWAL_LOOPS);
        super._release(amount);
    }

    /// Each repayment frees more collateral to sell for the next.
    function _repay(uint256 remaining, uint256 maxLoops) private {
        for (uint256 loop; loop < maxLoops && remaining > 0; loop++) {
            uint256 amount = _min(remaining, oracle.toWeth(pool.withdrawable(address(this))));
            if (amount == 0) break;
            pool.withdraw(oracle.toAsset(amount));
            swap.buyWeth(amount);
            pool.repay(amount);
            remaining -= amount;
        }
    }
}
