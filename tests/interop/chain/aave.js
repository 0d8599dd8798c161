// Deploys Aave V3 from its published artifacts on the development node at the given URL, opens four
// loans, and prints the addresses and the transactions that lower a price or start interest.
// LINK costs $10 and is liquidated at 65%, or 95% in e-mode; WETH costs $2,000.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ContractFactory, JsonRpcProvider, ZeroAddress, parseEther, parseUnits } from "ethers";

const folder = fileURLToPath(new URL("node_modules/@aave/core-v3/artifacts/contracts", import.meta.url));
const files = readdirSync(folder, { recursive: true });
const node = new JsonRpcProvider(process.argv[2], undefined, { cacheTimeout: -1, pollingInterval: 20, batchMaxCount: 1 });
const [owner, admin, careful, bold, efficient] = await Promise.all([0, 2, 3, 4, 5].map((index) => node.getSigner(index)));
const libraries = {};

const send = async (pending) => (await pending).wait();

async function deploy(name, ...args) {
  const artifact = JSON.parse(readFileSync(join(folder, files.find((file) => basename(file) === `${name}.json`))));
  let code = artifact.bytecode;
  for (const [library, places] of Object.values(artifact.linkReferences).flatMap(Object.entries)) {
    libraries[library] ??= (await deploy(library)).target;
    for (const { start } of places) {
      code = code.slice(0, 2 + 2 * start) + libraries[library].slice(2) + code.slice(42 + 2 * start);
    }
  }
  return (await new ContractFactory(artifact.abi, code, admin).deploy(...args)).waitForDeployment();
}

const provider = await deploy("PoolAddressesProvider", "test", admin);
await send(provider.setACLAdmin(admin));
const access = await deploy("ACLManager", provider);
await send(provider.setACLManager(access));
await send(access.addPoolAdmin(admin));
const [poolCode, configuratorCode] = [await deploy("Pool", provider), await deploy("PoolConfigurator")];
await send(provider.setPoolImpl(poolCode));
await send(provider.setPoolConfiguratorImpl(configuratorCode));
const pool = poolCode.attach(await provider.getPool());
const configurator = configuratorCode.attach(await provider.getPoolConfigurator());

const [link, weth] = [await deploy("MintableERC20", "LINK", "LINK", 18), await deploy("MintableERC20", "WETH", "WETH", 18)];
const feeds = [await deploy("MockAggregator", parseUnits("10", 8)), await deploy("MockAggregator", parseUnits("2000", 8))];
const oracle = await deploy("AaveOracle", provider, [link, weth], feeds, ZeroAddress, ZeroAddress, 10n ** 8n);
await send(provider.setPriceOracle(oracle));

// Without interest the figures stay round.
const rates = await deploy("DefaultReserveInterestRateStrategy", provider, parseUnits("0.8", 27), 0, 0, 0, 0, 0, 0, 0, 0);
const receipts = [await deploy("AToken", pool), await deploy("StableDebtToken", pool), await deploy("VariableDebtToken", pool)];
for (const token of [link, weth]) {
  await send(configurator.initReserves([[...receipts, 18, rates, token, admin, ZeroAddress, "a", "a", "v", "v", "s", "s", "0x"]]));
  await send(configurator.configureReserveAsCollateral(token, 6000, 6500, 10500));
  await send(configurator.setReserveBorrowing(token, true));
}

async function supply(account, token, amount) {
  await send(token.connect(account)["mint(uint256)"](amount));
  await send(token.connect(account).approve(pool, amount));
  await send(pool.connect(account).supply(token, amount, account, 0, { gasLimit: 1_000_000 }));
}

await supply(admin, weth, parseEther("100"));
await send(configurator.setEModeCategory(1, 9300, 9500, 10100, ZeroAddress, "correlated"));
for (const token of [link, weth]) await send(configurator.setAssetEModeCategory(token, 1));
await send(pool.connect(efficient).setUserEMode(1));
for (const [account, loan] of [[owner, "2.5"], [careful, "2.5"], [bold, "2.95"], [efficient, "4"]]) {
  await supply(account, link, parseEther("1000"));
  await send(pool.connect(account).borrow(weth, parseEther(loan), 2, 0, account, { gasLimit: 1_000_000 }));
}

await send(link.connect(owner)["mint(uint256)"](parseEther("100")));

const linkFalls = [];
for (const price of ["9", "8", "7", "6"]) {
  const feed = await deploy("MockAggregator", parseUnits(price, 8));
  linkFalls.push({ from: admin.address, ...(await oracle.setAssetSources.populateTransaction([link], [feed])) });
}

const dear = await deploy("DefaultReserveInterestRateStrategy", provider, parseUnits("0.8", 27), parseUnits("0.17", 27), 0, 0, 0, 0, 0, 0, 0);
const chargeInterest = { from: admin.address, ...(await configurator.setReserveInterestRateStrategyAddress.populateTransaction(weth, dear)) };

const accounts = { lender: admin.address, careful: careful.address, bold: bold.address, efficient: efficient.address };
console.log(JSON.stringify({ pool: pool.target, link: link.target, weth: weth.target, linkFalls, chargeInterest, ...accounts }));
node.destroy();
