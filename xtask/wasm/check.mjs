// Every stored model gives, as WebAssembly, the predictions that it gave where it was made.
// Run from the workspace's root, with the folder of the built modules.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";

const FORMATS = "crates/fitwright/tests/formats";

async function start(name) {
  const file = readFileSync(`${process.argv[2]}/${name}.wasm`);
  const { instance } = await WebAssembly.instantiate(file);
  return { ...instance.exports, hasFitting: file.includes("fit_with") };
}

function records(path) {
  const [names, ...rows] = readFileSync(path, "utf8").trim().split("\n").map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}

const [service, learner] = [await start("service"), await start("search")];
assert(learner.hasFitting && !service.hasFitting, "the service links code that fits");
assert(Math.abs(learner.search() - 10) < 0.01, "the search did not choose the longer booster");

function call(name, input) {
  const view = (length) => {
    const address = service.bytes(length); // It may grow the memory, so it comes first.
    return Buffer.from(service.memory.buffer, address, length);
  };
  input.copy(view(input.length));
  return JSON.parse(view(service[name]()).toString());
}

// The rows that crates/fitwright/tests/main/formats.rs predicts.
const requests = records("crates/datasets/data/penguins.csv")
  .map((cells, row) => ({ ...cells, seen: new Date(((row * 37) % 400 + 14_000) * 86_400_000) }))
  .filter((_, row) => row % 40 === 3);

let [nModels, nReasons] = [0, 0];
for (const format of readdirSync(FORMATS)) {
  for (const name of readdirSync(`${FORMATS}/${format}`).filter((name) => name.endsWith(".fw"))) {
    const path = `${FORMATS}/${format}/${name}`;
    const { classes, error } = call("load", readFileSync(path));
    if (name.includes("knn")) {
      assert.match(error, /cannot load a `knn_/);
      continue;
    }
    assert.equal(error, undefined, `${path}: ${error}`);
    const expected = records(path.replace(/fw$/, "csv"));
    assert.equal(expected.length, requests.length);
    for (const [row, request] of requests.entries()) {
      const answer = call("score", Buffer.from(JSON.stringify(request)));
      classes.forEach((name, at) => (answer[`proba_${name}`] = answer.probabilities?.[at]));
      // A request's answer has no set of classes.
      for (const [column, due] of Object.entries(expected[row]).filter(([column]) => column !== "set")) {
        const found = answer[column];
        const isNear = typeof found === "number" && Math.abs(found - due) <= 1e-12 * Math.max(1, Math.abs(due));
        assert(isNear || found === due, `${path}, row ${row}: ${column} is ${found}, not ${due}; ${answer.error}`);
      }
      nReasons += Number(answer.reason in request);
    }
    nModels += 1;
  }
}
assert(nModels > 0 && nReasons > 0);
console.log(`${nModels} models agree on ${requests.length} requests each`);
