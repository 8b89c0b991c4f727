// Loads a WebAssembly program, and gives its C library the little that it asks of a system.

const BAD_FILE = 8;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export class Program {
  // The memory may grow at any call, so a view of it must not be kept.
  bytes(address, size) {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, size);
  }

  readText(address) {
    const rest = this.bytes(address);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  // As client/web/player/page.h describes.
  writeText(text, address, size) {
    if (text === null || text === undefined) return -1;
    if (size > 0) {
      const buffer = this.bytes(address, size);
      buffer[encoder.encodeInto(text, buffer.subarray(0, size - 1)).written] = 0;
    }
    return encoder.encode(text).length;
  }

  // `print` gets what the program writes, such as an assertion that failed.
  async load(url, page, print) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: ${response.status}`);
    const imports = { page, wasi_snapshot_preview1: this.system(print) };
    this.exports = (await WebAssembly.instantiate(await response.arrayBuffer(), imports)).instance.exports;
  }

  system(print) {
    const memory = () => new DataView(this.exports.memory.buffer);
    return {
      clock_time_get: (clock, precision, result) => {
        const nowMs = performance.timeOrigin + performance.now();
        memory().setBigUint64(result, BigInt(Math.round(nowMs * 1000)) * 1000n, true);
        return 0;
      },
      fd_write: (file, pieces, count, result) => {
        let written = 0;
        for (let at = pieces; at < pieces + 8 * count; at += 8) {
          const piece = this.bytes(memory().getUint32(at, true), memory().getUint32(at + 4, true));
          if (piece.length) print(decoder.decode(piece));
          written += piece.length;
        }
        memory().setUint32(result, written, true);
        return 0;
      },
      random_get: (address, size) => {
        crypto.getRandomValues(this.bytes(address, size));
        return 0;
      },
      fd_close: () => BAD_FILE,
      fd_seek: () => BAD_FILE,
      fd_fdstat_get: () => BAD_FILE,
      proc_exit: (status) => {
        throw new Error(`the program exited with status ${status}`);
      },
    };
  }
}
