// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

interface IToken {
    function transferFrom(address from, address to, uint256 value) external returns (bool);
}

/// Takes stakes of one token. For tests only: anyone can set a surcharge, and nothing comes back out.
contract Staking {
    IToken public immutable token;
    uint256 public surcharge;
    mapping(address => uint256) public staked;

    event Staked(address indexed account, uint256 amount);

    constructor(IToken token_) {
        token = token_;
    }

    function setSurcharge(uint256 surcharge_) external {
        surcharge = surcharge_;
    }

    function stake(uint256 amount) external {
        token.transferFrom(msg.sender, address(this), amount + surcharge);
        staked[msg.sender] += amount;
        emit Staked(msg.sender, amount);
    }
}
