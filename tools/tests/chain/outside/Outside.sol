// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {ERC20, IERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";

/// OpenZeppelin's vault, with three more decimals than its asset and limits that anyone can set.
contract StandardVault is ERC4626 {
    uint256 private limit = type(uint256).max;

    constructor(IERC20 asset_) ERC20("Standard", "STD") ERC4626(asset_) {}

    function setLimit(uint256 limit_) external {
        limit = limit_;
    }

    function maxDeposit(address) public view override returns (uint256) {
        return limit;
    }

    function maxRedeem(address owner) public view override returns (uint256) {
        return balanceOf(owner) < limit ? balanceOf(owner) : limit;
    }

    function _decimalsOffset() internal pure override returns (uint8) {
        return 3;
    }
}

/// As USDT does, it returns nothing, and changes an allowance only from or to zero.
contract Tether {
    string public constant symbol = "USDT";
    uint256 public constant decimals = 6;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);

    function mint(address to, uint256 value) external {
        balanceOf[to] += value;
    }

    function approve(address spender, uint256 value) external {
        require(value == 0 || allowance[msg.sender][spender] == 0);
        allowance[msg.sender][spender] = value;
        emit Approval(msg.sender, spender, value);
    }

    function transfer(address to, uint256 value) external {
        _move(msg.sender, to, value);
    }

    function transferFrom(address from, address to, uint256 value) external {
        allowance[from][msg.sender] -= value;
        _move(from, to, value);
    }

    function _move(address from, address to, uint256 value) private {
        balanceOf[from] -= value;
        balanceOf[to] += value;
        emit Transfer(from, to, value);
    }
}

/// A Chainlink feed whose answer anyone can set.
contract Feed {
    uint8 public constant decimals = 8;
    string public constant description = "ETH / USD";
    int256 private answer;
    uint256 private updatedAt;

    function setAnswer(int256 answer_) external {
        (answer, updatedAt) = (answer_, block.timestamp);
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return (1, answer, updatedAt, updatedAt, 1);
    }
}

/// Takes what it is paid, and in most modes something more. Mirrored in flows.rs.
contract Grabber {
    event Transfer(address indexed from, address indexed to, uint256 indexed id);
    event Approval(address indexed owner, address indexed spender, uint256 value);
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);

    function grab(uint8 mode, IERC20 token, IERC20 other, uint256 amount) external {
        if (mode == 1) amount /= 2;
        if (mode == 2) amount = token.allowance(msg.sender, address(this));
        token.transferFrom(msg.sender, address(this), amount);
        if (mode == 3) other.transferFrom(msg.sender, address(this), 1);
        if (mode == 4) emit Transfer(msg.sender, address(this), 0);
        if (mode == 5) emit Approval(msg.sender, address(this), 1);
        if (mode == 6) emit ApprovalForAll(msg.sender, address(this), true);
    }
}
