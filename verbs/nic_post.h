// Work requests are linked lists with unions, which Go may not build for C. So Go fills in flat arrays, and these
// functions post a batch of them in one call.
#include <arpa/inet.h>
#include <infiniband/verbs.h>

enum { batch_size = 32 };

struct work {
	uint64_t id, remote_addr, operand, swap;
	struct ibv_ah *path;
	uint32_t opcode, flags, segments, remote_key, immediate, qpn, qkey;
};

struct posted {
	int count, status;
};

static inline struct posted post_sends(struct ibv_qp *qp, struct work *work, int count, struct ibv_sge *segments) {
	struct ibv_send_wr list[batch_size], *bad = list;
	for (int i = 0; i < count; segments += work[i++].segments) {
		struct work *w = &work[i];
		struct ibv_send_wr *r = &list[i];
		*r = (struct ibv_send_wr){
			.wr_id = w->id, .next = i + 1 < count ? r + 1 : NULL, .sg_list = segments, .num_sge = w->segments,
			.opcode = w->opcode, .send_flags = w->flags, .imm_data = htonl(w->immediate),
		};
		if (w->path) {
			r->wr.ud.ah = w->path;
			r->wr.ud.remote_qpn = w->qpn;
			r->wr.ud.remote_qkey = w->qkey;
		} else if (w->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || w->opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
			r->wr.atomic.remote_addr = w->remote_addr;
			r->wr.atomic.rkey = w->remote_key;
			r->wr.atomic.compare_add = w->operand;
			r->wr.atomic.swap = w->swap;
		} else {
			r->wr.rdma.remote_addr = w->remote_addr;
			r->wr.rdma.rkey = w->remote_key;
		}
	}
	int status = ibv_post_send(qp, list, &bad);
	// Soft-RoCE names no request when it took them all and then could not tell the kernel.
	return (struct posted){status && bad ? bad - list : count, status};
}

static inline struct posted post_receives(struct ibv_qp *qp, struct work *work, int count, struct ibv_sge *segments) {
	struct ibv_recv_wr list[batch_size], *bad = list;
	for (int i = 0; i < count; segments += work[i++].segments)
		list[i] = (struct ibv_recv_wr){
			.wr_id = work[i].id, .next = i + 1 < count ? &list[i + 1] : NULL, .sg_list = segments, .num_sge = work[i].segments,
		};
	int status = ibv_post_recv(qp, list, &bad);
	return (struct posted){status && bad ? bad - list : count, status};
}
