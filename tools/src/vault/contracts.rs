//! The part of each contract's interface that the tools use.

crate::chain::sol! {
    interface IVault {
        function asset() external view returns (address);
        function router() external view returns (address);
        function totalAssets() external view returns (uint256);
        function totalManagedAssets() external view returns (uint256);
        function withdrawFeeBps() external view returns (uint256);
        function deposit(uint256 amount) external returns (uint256);
        function withdraw(uint256 shares) external returns (uint256);
        event Withdraw(address indexed user, uint256 amount, uint256 shares);
    }

    interface IERC4626 {
        function convertToAssets(uint256 shares) external view returns (uint256);
        function maxDeposit(address receiver) external view returns (uint256);
        function maxRedeem(address owner) external view returns (uint256);
        function previewDeposit(uint256 assets) external view returns (uint256);
        function previewRedeem(uint256 shares) external view returns (uint256);
        function deposit(uint256 assets, address receiver) external returns (uint256);
        function redeem(uint256 shares, address receiver, address owner) external returns (uint256);
    }

    interface IRouter {
        function getPortfolioState() external view returns (address[] strategies, uint256[] balances, uint256[] targets);
        function rebalance() external;
        function harvestAll() external;
        function triggerDeleverage(address strategy, uint256 maxLoops) external;
        function setStrategies(address[] strategies, uint256[] bps) external;
        event Harvested(address indexed strategy, uint256 profit);
        event StrategiesUpdated();
        event StrategyWithdrawFailed(address indexed strategy, string reason);
    }

    interface IStrategy {
        function token() external view returns (address);
        function pool() external view returns (address);
        function deposited() external view returns (uint256);
        function strategyBalance() external view returns (uint256);
        function harvest() external;
    }

    interface ILeverage {
        function WETH() external view returns (address);
        function oracle() external view returns (address);
        function paused() external view returns (bool);
        function maxDepth() external view returns (uint8);
        function borrowFactor() external view returns (uint256);
        function setLeverageParams(uint8 maxDepth, uint256 borrowFactor) external;
        function togglePause() external;
        event LeverageParamsUpdated(uint8 maxDepth, uint256 borrowFactor);
        event PauseToggled(bool paused);
    }

    interface IOracle {
        function getPrice(address token) external view returns (uint256);
    }

    interface IPool {
        function getUnderlyingValue(address user, address token) external view returns (uint256);
        function getUserDebt(address user, address token) external view returns (uint256);
    }
}
