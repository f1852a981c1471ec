// Builds the addon, and puts it in dist. EP_PROFILE=dev builds faster, and runs slower.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";

const [here, dist] = [new URL(".", import.meta.url), new URL("dist/", import.meta.url)];
const profile = process.env.EP_PROFILE || "release";
const build = ["build", "--locked", "--profile", profile, "--message-format", "json-render-diagnostics"];
const messages = execFileSync("cargo", [...build, "--package", "ep-node"], {
  cwd: new URL("../..", here),
  encoding: "utf8",
  maxBuffer: Infinity,
  stdio: ["ignore", "pipe", "inherit"],
});

/** @type {{target?: {name: string}, filenames: string[]}[]} */
const artifacts = messages.trim().split("\n").map((line) => JSON.parse(line));
const files = artifacts.flatMap(({ target, filenames }) => (target?.name === "ep_node" ? filenames : []));
const [library] = files.filter((file) => /\.(so|dylib|dll)$/.test(file));

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
copyFileSync(library, new URL(`ep.${process.platform}-${process.arch}.node`, dist));
