// Compiles the Solidity sources. Rewrites the committed bytecode, or with --check fails if it differs.
import { readFileSync, writeFileSync } from "node:fs";
import solc from "solc";

const root = new URL("../../../tools/", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");

const sandbox = ["Token", "Oracle", "Swap", "Pool", "Vault", "Router", "Strategy", "LeverageStrategy"];
const faulty = ["FaultyLeverage", "FaultyRouter", "FaultyVault", "EModePool"];
const outside = ["StandardVault", "Tether", "Feed", "Grabber"];
const contracts = [
  ...sandbox.map((name) => [name, `contracts/${name}.sol`, `contracts/artifacts/${name}.hex`]),
  ...faulty.map((name) => [name, "tests/chain/faulty/Faulty.sol", `tests/chain/faulty/${name}.hex`]),
  ["MetaVaultLeverage", "tests/chain/faulty/MetaVault.sol", "tests/chain/faulty/MetaVaultLeverage.hex"],
  ...outside.map((name) => [name, "tests/chain/outside/Outside.sol", `tests/chain/outside/${name}.hex`]),
  ["Staking", "../examples/staking/contracts/Staking.sol", "../examples/staking/contracts/Staking.hex"],
];

const output = JSON.parse(
  solc.compile(
    JSON.stringify({
      language: "Solidity",
      sources: Object.fromEntries(contracts.map(([, source]) => [source, { content: read(source) }])),
      settings: {
        evmVersion: "cancun",
        optimizer: { enabled: true },
        // Without the metadata hash, a change to a comment leaves the bytecode as it was.
        metadata: { appendCBOR: false },
        outputSelection: { "*": { "*": ["evm.bytecode.object"] } },
      },
    }),
    { import: (path) => ({ contents: readFileSync(new URL(`node_modules/${path}`, import.meta.url), "utf8") }) },
  ),
);
if (output.errors) {
  console.error(output.errors.map((error) => error.formattedMessage).join("\n"));
  process.exit(1);
}

for (const [name, source, artifact] of contracts) {
  const bytecode = output.contracts[source][name].evm.bytecode.object;
  if (!process.argv.includes("--check")) {
    writeFileSync(new URL(artifact, root), `${bytecode}\n`);
  } else if (read(artifact).trim() !== bytecode) {
    console.error(`tools/${artifact} is stale: run node tests/interop/chain/compile.js`);
    process.exitCode = 1;
  }
}
