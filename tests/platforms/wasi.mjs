// node wasi.mjs PROGRAM.wasm
import fs from 'node:fs';
import { WASI } from 'node:wasi';

const wasi = new WASI({ version: 'preview1', returnOnExit: true });
const imports = { wasi_snapshot_preview1: wasi.wasiImport };
const { instance } = await WebAssembly.instantiate(fs.readFileSync(process.argv[2]), imports);
process.exitCode = wasi.start(instance);
