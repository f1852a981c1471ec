// Packs `ep-sdk`, which is the same on every platform, and the package with this platform's addon.
//
//     node bindings/node/pack.mjs ADDON FOLDER [--optional]
//
// With --optional, a Rust that cannot build WebAssembly is no error: see bindings/wasm/build.mjs.
//
// `ep-sdk` does not depend on the platforms' packages. Their names are not registered, so npm would
// fetch whatever a stranger published under them.

import { execFileSync, execSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const [addon, out] = process.argv.slice(2, 4).map((path) => resolve(path));
const wasmOptions = process.argv.slice(4);
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/**
 * @param {object} fields The package's manifest.
 * @param {(folder: string) => void} fill Writes its files.
 */
function pack(fields, fill) {
  const folder = mkdtempSync(join(tmpdir(), "ep-pack-"));
  try {
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(fields, null, 2)}\n`);
    cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
    fill(folder);
    // On Windows, npm is a script that needs a shell. A variable spares quoting the path for it.
    const env = { ...process.env, npm_config_pack_destination: out };
    execSync("npm pack --loglevel warn", { cwd: folder, env, stdio: "inherit" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

mkdirSync(out, { recursive: true });

pack({ ...manifest, scripts: undefined, devDependencies: undefined }, (folder) => {
  const tsc = [join(root, "node_modules/typescript/bin/tsc"), "--project", join(root, "bindings/node")];
  const dist = join(folder, "bindings/node/dist");
  execFileSync(process.execPath, [...tsc, "--outDir", dist], { stdio: "inherit" });
  execFileSync(process.execPath, [join(root, "bindings/wasm/build.mjs"), ...wasmOptions, dist], { stdio: "inherit" });
  cpSync(join(root, "README.md"), join(folder, "README.md"));
});

const { platform, arch } = process;
pack(
  {
    name: `${manifest.name}-${platform}-${arch}`,
    version: manifest.version,
    description: `The native addon of ${manifest.name} for ${platform}-${arch}`,
    license: manifest.license,
    os: [platform],
    cpu: [arch],
    libc: platform === "linux" ? ["glibc"] : undefined,
  },
  (folder) => cpSync(addon, join(folder, "ep.node"), { dereference: true }),
);
