// The WebSocket to the gateway, as the player's imports. The player decides when to reconnect.

const CONNECTING = 0, OPEN = 1, CLOSED = 2;

export function socketImports(program, invite, onEvent) {
  let socket = null;
  let state = CLOSED;
  let arrivals = [];

  function close() {
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    }
    socket = null;
    state = CLOSED;
    arrivals = [];
  }

  function open() {
    const url = new URL("play", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url, "simtrace");
    socket.binaryType = "arraybuffer";
    state = CONNECTING;
    socket.onopen = () => {
      socket.send(invite);
      state = OPEN;
      onEvent();
    };
    socket.onmessage = ({ data }) => {
      if (data.byteLength > 1) arrivals.push({ message: new Uint8Array(data, 1), atMs: performance.now() });
      onEvent();
    };
    socket.onclose = () => {
      state = CLOSED;
      onEvent();
    };
  }

  return {
    page_socket_open: open,
    page_socket_close: close,
    page_socket_state: () => state,
    page_socket_send(channel, address, size) {
      if (socket?.readyState !== WebSocket.OPEN) return;
      const packet = new Uint8Array(1 + size);
      packet[0] = channel;
      packet.set(program.bytes(address, size), 1);
      socket.send(packet);
    },
    page_socket_next_size: () => arrivals[0]?.message.length ?? -1,
    page_socket_take(address) {
      const { message, atMs } = arrivals.shift();
      program.bytes(address, message.length).set(message);
      return performance.now() - atMs;
    },
  };
}
