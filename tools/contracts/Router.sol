// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {LeverageStrategy} from "./LeverageStrategy.sol";
import {Strategy} from "./Strategy.sol";
import {Vault} from "./Vault.sol";

/// Moves the vault's funds between strategies. One that fails is reported and skipped.
contract Router {
    Vault public immutable vault;
    address public immutable owner;
    Strategy[] private strategies;
    uint256[] private targetBps;

    event StrategiesUpdated();
    event Rebalanced(uint256 totalManaged);
    event Harvested(address indexed strategy, uint256 profit);
    event DeleverageTriggered(address indexed strategy, uint256 maxLoops);
    event WithdrawnFromStrategies(uint256 requested, uint256 pulled);
    event StrategyWithdrawFailed(address indexed strategy, string reason);

    error OwnableUnauthorizedAccount(address account);

    constructor(Vault vault_) {
        (vault, owner) = (vault_, msg.sender);
    }

    modifier onlyOwner() {
        require(msg.sender == owner, OwnableUnauthorizedAccount(msg.sender));
        _;
    }

    function setStrategies(Strategy[] calldata list, uint256[] calldata bps) external onlyOwner {
        require(list.length == bps.length, "len mismatch");
        uint256 total;
        for (uint256 i; i < list.length; i++) {
            require(address(list[i]) != address(0), "zero strat");
            total += bps[i];
        }
        require(total == 10_000, "targets must sum 10000");
        strategies = list;
        targetBps = bps;
        emit StrategiesUpdated();
    }

    function rebalance() external onlyOwner {
        uint256 managed = vault.totalManagedAssets();
        // A drift of less than one basis point is not worth its gas.
        uint256 tolerance = managed / 10_000;
        for (uint256 i; i < strategies.length; i++) {
            (uint256 held, uint256 target) = (strategies[i].strategyBalance(), managed * targetBps[i] / 10_000);
            if (held > target + tolerance) _attempt(strategies[i], abi.encodeCall(Strategy.withdrawToVault, held - target));
        }
        for (uint256 i; i < strategies.length; i++) {
            (uint256 held, uint256 target) = (strategies[i].strategyBalance(), managed * targetBps[i] / 10_000);
            if (held >= target) continue;
            uint256 idle = vault.totalAssets();
            uint256 amount = target - held < idle ? target - held : idle;
            if (amount > tolerance) moveFundsToStrategy(strategies[i], amount);
        }
        emit Rebalanced(vault.totalManagedAssets());
    }

    function moveFundsToStrategy(Strategy strategy, uint256 amount) public onlyOwner {
        vault.moveToStrategy(address(strategy), amount);
        _attempt(strategy, abi.encodeCall(Strategy.invest, amount));
    }

    function harvestAll() external onlyOwner {
        for (uint256 i; i < strategies.length; i++) {
            uint256 idle = vault.totalAssets();
            _attempt(strategies[i], abi.encodeCall(Strategy.harvest, ()));
            uint256 profit = vault.totalAssets() - idle;
            if (profit == 0) continue;
            vault.payPerformanceFee(profit);
            emit Harvested(address(strategies[i]), profit);
        }
    }

    function triggerDeleverage(Strategy strategy, uint256 maxLoops) external onlyOwner {
        require(address(strategy) != address(0), "zero strat");
        require(maxLoops > 0, "maxLoops must be > 0");
        if (_attempt(strategy, abi.encodeCall(LeverageStrategy.deleverageAll, maxLoops))) {
            emit DeleverageTriggered(address(strategy), maxLoops);
        }
    }

    function withdrawFromStrategies(uint256 requested) external {
        require(msg.sender == address(vault), "not vault");
        uint256 idle = vault.totalAssets();
        uint256 pulled;
        for (uint256 i; i < strategies.length && pulled < requested; i++) {
            _attempt(strategies[i], abi.encodeCall(Strategy.withdrawToVault, requested - pulled));
            pulled = vault.totalAssets() - idle;
        }
        require(pulled >= requested, "strategies insufficient");
        emit WithdrawnFromStrategies(requested, pulled);
    }

    function invested() external view returns (uint256 total) {
        for (uint256 i; i < strategies.length; i++) total += strategies[i].strategyBalance();
    }

    function getPortfolioState() external view returns (Strategy[] memory, uint256[] memory, uint256[] memory) {
        uint256[] memory balances = new uint256[](strategies.length);
        for (uint256 i; i < strategies.length; i++) balances[i] = strategies[i].strategyBalance();
        return (strategies, balances, targetBps);
    }

    function _attempt(Strategy strategy, bytes memory data) private returns (bool succeeded) {
        bytes memory revertData;
        (succeeded, revertData) = address(strategy).call(data);
        if (!succeeded) emit StrategyWithdrawFailed(address(strategy), _reason(revertData));
    }

    function _reason(bytes memory revertData) internal pure virtual returns (string memory) {
        if (bytes4(revertData) != bytes4(keccak256("Error(string)"))) return "revert";
        bytes memory encoded = new bytes(revertData.length - 4);
        for (uint256 i; i < encoded.length; i++) encoded[i] = revertData[i + 4];
        return abi.decode(encoded, (string));
    }
}
