// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Oracle} from "../../../contracts/Oracle.sol";
import {Pool} from "../../../contracts/Pool.sol";
import {Router} from "../../../contracts/Router.sol";
import {Token} from "../../../contracts/Token.sol";

/// Pays no interest, and lets collateral go whatever the debt. It serves the contract that made it.
contract LaxPool {
    address private immutable borrower = msg.sender;

    mapping(Token => uint256) private debts;

    function lend(Token token, uint256 amount) external {
        debts[token] += amount;
        token.mint(address(this), amount);
        token.transfer(borrower, amount);
    }

    function release(Token token, uint256 amount) external {
        token.transfer(borrower, amount);
    }

    function getUnderlyingValue(address, Token token) external view returns (uint256) {
        return token.balanceOf(address(this));
    }

    function getUserDebt(address, Token token) external view returns (uint256) {
        return debts[token];
    }
}

/// Behaves as MetaVault's deployed leverage strategy does, and has none of the sandbox's extra
/// functions. It borrows a fixed amount, sells it without regard to the oracle, and never repays.
contract MetaVaultLeverage {
    uint256 private constant LOAN = 0.001 ether;

    Token public immutable token;
    Token public immutable WETH;
    Oracle public immutable oracle;
    LaxPool public immutable pool = new LaxPool();
    Router private immutable router;
    address private immutable swap;
    uint8 public constant maxDepth = 3;
    uint256 public constant borrowFactor = 6000;
    bool public constant paused = false;
    uint256 public deposited;
    uint256 private assetReserve = 20_000 ether;
    uint256 private wethReserve = 50 ether;

    constructor(Router router_, Pool pool_, address swap_) {
        (router, oracle, swap) = (router_, pool_.oracle(), swap_);
        (token, WETH) = (oracle.asset(), oracle.weth());
    }

    modifier onlyRouter() {
        require(msg.sender == address(router), "not router");
        _;
    }

    fallback() external {}

    function invest(uint256 amount) external onlyRouter {
        deposited += amount;
        token.transfer(address(pool), amount);
        for (uint8 depth; depth < maxDepth; depth++) {
            pool.lend(WETH, LOAN);
            WETH.transfer(swap, LOAN);
            // A constant-product swap with a fee of 0.3%.
            uint256 bought = LOAN * 997 * assetReserve / (wethReserve * 1000 + LOAN * 997);
            (assetReserve, wethReserve) = (assetReserve - bought, wethReserve + LOAN);
            token.mint(address(pool), bought);
        }
    }

    function withdrawToVault(uint256 amount) external onlyRouter returns (uint256) {
        deposited -= amount < deposited ? amount : deposited;
        _payVault(amount);
        return amount;
    }

    function harvest() external onlyRouter {
        if (_collateral() > deposited) _payVault(_collateral() - deposited);
    }

    function deleverageAll(uint256) external onlyRouter {
        uint256 wanted = _debtValue() * 105 / 100;
        pool.release(token, wanted < _collateral() ? wanted : _collateral());
    }

    function strategyBalance() external view returns (uint256) {
        uint256 held = _collateral() + token.balanceOf(address(this));
        return held > _debtValue() ? held - _debtValue() : 0;
    }

    function _payVault(uint256 amount) private {
        pool.release(token, amount);
        token.transfer(address(router.vault()), amount);
    }

    function _collateral() private view returns (uint256) {
        return pool.getUnderlyingValue(address(this), token);
    }

    function _debtValue() private view returns (uint256) {
        return oracle.toAsset(pool.getUserDebt(address(this), WETH));
    }
}
