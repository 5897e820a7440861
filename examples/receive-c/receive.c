// Receives frames from stream 0 of a board with librdmacm and libibverbs alone.
// docs/protocol.md explains every offset here.
#define _DEFAULT_SOURCE
#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PORT = 18600, SLOTS = 4, SEND_DEPTH = 16, IDLE_SECONDS = 30 };
enum { LOAN = 1, RECORD = 2, PROBE = 3, FAULTS = 0x00ff, PATTERN = 0x0100 };

#define FAIL(...) (fprintf(stderr, "receive: " __VA_ARGS__), fputc('\n', stderr), exit(1))
#define CHECK(ok) ((ok) ? (void)0 : FAIL("%s failed: %s", #ok, strerror(errno)))

// A receive for each slot, and one for the probe. Any of them can take any message.
static struct {
	uint8_t inbox[SLOTS + 1][4096], loans[SLOTS][24];
} messages;
static struct rdma_cm_id *id;
static struct ibv_mr *messages_mr, *slots_mr;
static uint8_t *slots;
static uint32_t slot_size;
static int sends_in_flight;

static uint64_t get(const uint8_t *at, int size) {
	uint64_t value = 0;
	memcpy(&value, at, size);
	return le64toh(value);
}

static void put(uint8_t *at, int size, uint64_t value) {
	value = htole64(value);
	memcpy(at, &value, size);
}

// The caller acknowledges the event.
static struct rdma_cm_event *expect(enum rdma_cm_event_type type) {
	struct rdma_cm_event *event;
	CHECK(rdma_get_cm_event(id->channel, &event) == 0);
	if (event->event == RDMA_CM_EVENT_REJECTED)
		FAIL("refused with REJ reason %d: see Refusals in docs/protocol.md", event->status);
	if (event->event != type)
		FAIL("%s, status %d: check the address and the link", rdma_event_str(event->event), event->status);
	return event;
}

static void post_receive(uint64_t index) {
	struct ibv_sge sge = {(uintptr_t)messages.inbox[index], sizeof messages.inbox[0], messages_mr->lkey};
	struct ibv_recv_wr wr = {.wr_id = index, .sg_list = &sge, .num_sge = 1}, *bad;
	CHECK((errno = ibv_post_recv(id->qp, &wr, &bad)) == 0);
}

static void post_send(const uint8_t *message, uint32_t size) {
	struct ibv_sge sge = {(uintptr_t)message, size, messages_mr->lkey};
	struct ibv_send_wr wr = {.sg_list = &sge, .num_sge = size > 0, .opcode = IBV_WR_SEND}, *bad;
	CHECK((errno = ibv_post_send(id->qp, &wr, &bad)) == 0);
	sends_in_flight++;
}

static void lend(uint32_t slot) {
	uint8_t *loan = messages.loans[slot];
	put(loan, 2, LOAN);
	put(loan + 2, 2, 24);
	put(loan + 4, 4, slot);
	put(loan + 8, 8, (uintptr_t)slots + (size_t)slot * slot_size);
	put(loan + 16, 4, slots_mr->rkey);
	put(loan + 20, 4, slot_size);
	post_send(loan, 24);
}

static void connect_to(struct sockaddr_in *board) {
	struct rdma_event_channel *events = rdma_create_event_channel();
	if (!events) FAIL("no RDMA device: %s: load the driver of an RDMA NIC, or rdma_rxe", strerror(errno));
	CHECK(rdma_create_id(events, &id, NULL, RDMA_PS_TCP) == 0);
	CHECK(rdma_resolve_addr(id, NULL, (struct sockaddr *)board, 5000) == 0);
	rdma_ack_cm_event(expect(RDMA_CM_EVENT_ADDR_RESOLVED));
	CHECK(rdma_resolve_route(id, 5000) == 0);
	rdma_ack_cm_event(expect(RDMA_CM_EVENT_ROUTE_RESOLVED));

	// Given no CQs, librdmacm makes one for each direction, each with a completion channel.
	struct ibv_qp_init_attr qp = {.qp_type = IBV_QPT_RC, .sq_sig_all = 1, .cap = {SEND_DEPTH, SLOTS + 1, 1, 1, 0}};
	CHECK(rdma_create_qp(id, NULL, &qp) == 0);
	CHECK(messages_mr = ibv_reg_mr(id->pd, &messages, sizeof messages, IBV_ACCESS_LOCAL_WRITE));
	for (int i = 0; i <= SLOTS; i++) post_receive(i);

	uint8_t request[24] = "SLCE";
	put(request + 4, 2, 1);
	put(request + 6, 2, sizeof request);
	put(request + 12, 4, id->qp->qp_num); // any number serves as the epoch
	put(request + 20, 4, SLOTS);
	struct rdma_conn_param param = {
		.private_data = request, .private_data_len = sizeof request, .retry_count = 7, .rnr_retry_count = 7};
	CHECK(rdma_connect(id, &param) == 0);

	struct rdma_cm_event *event = expect(RDMA_CM_EVENT_ESTABLISHED);
	const uint8_t *reply = event->param.conn.private_data;
	if (event->param.conn.private_data_len < 44 || memcmp(reply, "SLCE\1", 6) != 0)
		FAIL("the reply is not version 1 of the stream protocol: check the address");
	if ((slot_size = get(reply + 24, 4)) == 0) slot_size = 1 << 20;
	rdma_ack_cm_event(event);

	size_t size = (size_t)SLOTS * slot_size;
	CHECK(slots = malloc(size));
	slots_mr = ibv_reg_mr(id->pd, slots, size, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	if (!slots_mr) FAIL("cannot register %zu bytes: %s: check ulimit -l", size, strerror(errno));
}

static int poll_one(struct ibv_cq *cq, struct ibv_wc *done) {
	int n = ibv_poll_cq(cq, 1, done);
	CHECK(n >= 0);
	if (n && done->status != IBV_WC_SUCCESS) FAIL("the connection ended: %s", ibv_wc_status_str(done->status));
	return n;
}

// Returns the completion of the next receive. Meanwhile it probes the board once a second.
static struct ibv_wc next_message(void) {
	struct ibv_wc done, sent;
	struct pollfd wait[] = {{id->recv_cq_channel->fd, POLLIN, 0}, {id->channel->fd, POLLIN, 0}};
	for (int idle = 0; idle < IDLE_SECONDS;) {
		CHECK((errno = ibv_req_notify_cq(id->recv_cq, 0)) == 0);
		while (poll_one(id->send_cq, &sent)) sends_in_flight--;
		if (poll_one(id->recv_cq, &done)) return done;
		if (wait[1].revents) FAIL("the board disconnected");
		if (poll(wait, 2, 1000) == 0) {
			idle++;
			if (sends_in_flight < SEND_DEPTH / 2) post_send(NULL, 0);
		} else if (wait[0].revents) {
			struct ibv_cq *cq;
			void *context;
			CHECK(ibv_get_cq_event(id->recv_cq_channel, &cq, &context) == 0);
			ibv_ack_cq_events(cq, 1);
		}
	}
	FAIL("nothing came for %d s: check the source, and the MTU of the path", IDLE_SECONDS);
}

static void verify_pattern(const uint8_t *frame, uint32_t size, const uint8_t *metadata) {
	uint32_t n = get(metadata, 4), key = 0x9e3779b1 * (n + 1) + get(metadata + 4, 4);
	for (uint32_t i = 0; i < size; i++)
		if (frame[i] != (uint8_t)((key ^ i / 4) >> i % 4 * 8)) FAIL("byte %u of pattern frame %u is wrong", i, n);
}

static void take_frame(const uint8_t *record, FILE *output) {
	uint32_t slot = get(record + 4, 4), size = get(record + 40, 4), flags = get(record + 44, 2);
	if (slot >= SLOTS || size > slot_size) FAIL("impossible record: %u bytes in slot %u", size, slot);
	if (flags & FAULTS) FAIL("a frame has fault flags %#x: see Frame record in docs/protocol.md", flags & FAULTS);
	const uint8_t *frame = slots + (size_t)slot * slot_size;
	if (flags & PATTERN) verify_pattern(frame, size, record + 64);
	if (output) CHECK(fwrite(frame, 1, size, output) == size);
	printf("frame %" PRIu64 ": %u bytes%s\n", get(record + 8, 8), size, flags & PATTERN ? ", pattern verified" : "");
	lend(slot);
}

int main(int argc, char **argv) {
	struct sockaddr_in board = {.sin_family = AF_INET, .sin_port = htons(PORT)};
	char *end = NULL;
	long frames = argc == 3 || argc == 4 ? strtol(argv[2], &end, 10) : 0;
	if (frames < 1 || *end || inet_pton(AF_INET, argv[1], &board.sin_addr) != 1) {
		fputs("usage: receive ADDR FRAMES [OUTPUT]\n", stderr);
		return 2;
	}
	FILE *output = NULL;
	if (argc == 4 && !(output = fopen(argv[3], "wb"))) FAIL("%s: %s", argv[3], strerror(errno));

	connect_to(&board);
	while (frames > 0) {
		struct ibv_wc done = next_message();
		uint8_t message[80] = {0};
		memcpy(message, messages.inbox[done.wr_id], done.byte_len < 80 ? done.byte_len : 80);
		post_receive(done.wr_id);
		if (get(message, 2) == PROBE) {
			for (int slot = 0; slot < SLOTS; slot++) lend(slot);
		} else if (get(message, 2) == RECORD && done.byte_len >= 80) {
			take_frame(message, output);
			frames--;
		}
	}
	CHECK(rdma_disconnect(id) == 0);
	if (output) CHECK(fclose(output) == 0);
	return 0;
}
