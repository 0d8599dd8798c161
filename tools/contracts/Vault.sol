// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Router} from "./Router.sol";
import {ERC20} from "./Token.sol";

/// Issues shares for deposits of one asset, which its router spreads over strategies.
contract Vault is ERC20 {
    uint256 public constant withdrawFeeBps = 100;
    uint256 public constant performanceFeeBps = 1000;

    ERC20 public immutable asset;
    Router public immutable router;
    address private immutable treasury;

    event Deposit(address indexed user, uint256 amount, uint256 shares);
    event Withdraw(address indexed user, uint256 amount, uint256 shares);

    constructor(ERC20 asset_, Router router_, address treasury_) ERC20("VST", asset_.decimals()) {
        (asset, router, treasury) = (asset_, router_, treasury_);
    }

    modifier onlyRouter() {
        require(msg.sender == address(router), "not router");
        _;
    }

    function deposit(uint256 amount) public virtual returns (uint256 shares) {
        shares = convertToShares(amount);
        require(shares > 0, "zero shares");
        asset.transferFrom(msg.sender, address(this), amount);
        _mint(msg.sender, shares);
        emit Deposit(msg.sender, amount, shares);
    }

    function withdraw(uint256 shares) public virtual returns (uint256 paid) {
        require(shares > 0, "zero shares");
        require(balanceOf[msg.sender] >= shares, "not enough shares");
        uint256 gross = convertToAssets(shares);
        require(gross > 0, "zero assets out");
        _burn(msg.sender, shares);

        uint256 idle = totalAssets();
        if (idle < gross) router.withdrawFromStrategies(gross - idle);
        paid = gross - gross * withdrawFeeBps / 10_000;
        asset.transfer(treasury, gross - paid);
        asset.transfer(msg.sender, paid);
        emit Withdraw(msg.sender, paid, shares);
    }

    function moveToStrategy(address strategy, uint256 amount) external onlyRouter {
        asset.transfer(strategy, amount);
    }

    function payPerformanceFee(uint256 profit) external onlyRouter {
        asset.transfer(treasury, profit * performanceFeeBps / 10_000);
    }

    /// Idle funds only.
    function totalAssets() public view returns (uint256) {
        return asset.balanceOf(address(this));
    }

    function totalManagedAssets() public view returns (uint256) {
        return totalAssets() + router.invested();
    }

    function convertToShares(uint256 assets) public view returns (uint256) {
        return totalSupply == 0 ? assets : assets * totalSupply / totalManagedAssets();
    }

    function convertToAssets(uint256 shares) public view returns (uint256) {
        return totalSupply == 0 ? shares : shares * totalManagedAssets() / totalSupply;
    }
}
