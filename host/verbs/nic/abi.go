package nic

import "structs"

// This file mirrors rdma-core's headers for 64-bit Linux. A test holds it against them: each
// constant by its comment, each struct by its comment and each field by its tag. A struct marked
// "start of" is allocated only by the library, or is a view of another.

const (
	accessLocalWrite      = 1       // IBV_ACCESS_LOCAL_WRITE
	accessRemoteWrite     = 2       // IBV_ACCESS_REMOTE_WRITE
	accessRemoteRead      = 4       // IBV_ACCESS_REMOTE_READ
	accessRemoteAtomic    = 8       // IBV_ACCESS_REMOTE_ATOMIC
	accessRelaxedOrdering = 1 << 20 // IBV_ACCESS_RELAXED_ORDERING

	transportIB       = 0 // IBV_TRANSPORT_IB
	linkLayerEthernet = 2 // IBV_LINK_LAYER_ETHERNET
	portActive        = 4 // IBV_PORT_ACTIVE
	atomicsNone       = 0 // IBV_ATOMIC_NONE

	qpTypeRC     = 2 // IBV_QPT_RC
	qpTypeUC     = 3 // IBV_QPT_UC
	qpTypeUD     = 4 // IBV_QPT_UD
	qpStateInit  = 1 // IBV_QPS_INIT
	qpStateRTR   = 2 // IBV_QPS_RTR
	qpStateRTS   = 3 // IBV_QPS_RTS
	qpStateError = 6 // IBV_QPS_ERR

	attrState       = 1 << 0  // IBV_QP_STATE
	attrAccess      = 1 << 3  // IBV_QP_ACCESS_FLAGS
	attrPKeyIndex   = 1 << 4  // IBV_QP_PKEY_INDEX
	attrPort        = 1 << 5  // IBV_QP_PORT
	attrQKey        = 1 << 6  // IBV_QP_QKEY
	attrWay         = 1 << 7  // IBV_QP_AV
	attrPathMTU     = 1 << 8  // IBV_QP_PATH_MTU
	attrACKTimeout  = 1 << 9  // IBV_QP_TIMEOUT
	attrRetries     = 1 << 10 // IBV_QP_RETRY_CNT
	attrRNRRetries  = 1 << 11 // IBV_QP_RNR_RETRY
	attrReceivePSN  = 1 << 12 // IBV_QP_RQ_PSN
	attrReads       = 1 << 13 // IBV_QP_MAX_QP_RD_ATOMIC
	attrMinRNRTimer = 1 << 15 // IBV_QP_MIN_RNR_TIMER
	attrSendPSN     = 1 << 16 // IBV_QP_SQ_PSN
	attrPeerReads   = 1 << 17 // IBV_QP_MAX_DEST_RD_ATOMIC
	attrPeerQP      = 1 << 20 // IBV_QP_DEST_QPN

	wrWrite          = 0 // IBV_WR_RDMA_WRITE
	wrWriteImmediate = 1 // IBV_WR_RDMA_WRITE_WITH_IMM
	wrSend           = 2 // IBV_WR_SEND
	wrSendImmediate  = 3 // IBV_WR_SEND_WITH_IMM
	wrRead           = 4 // IBV_WR_RDMA_READ
	wrCompareSwap    = 5 // IBV_WR_ATOMIC_CMP_AND_SWP
	wrFetchAdd       = 6 // IBV_WR_ATOMIC_FETCH_AND_ADD
	sendFence        = 1 // IBV_SEND_FENCE

	wcSend         = 0   // IBV_WC_SEND
	wcWrite        = 1   // IBV_WC_RDMA_WRITE
	wcRead         = 2   // IBV_WC_RDMA_READ
	wcCompareSwap  = 3   // IBV_WC_COMP_SWAP
	wcFetchAdd     = 4   // IBV_WC_FETCH_ADD
	wcReceive      = 128 // IBV_WC_RECV
	wcReceiveWrite = 129 // IBV_WC_RECV_RDMA_WITH_IMM
	wcHasImmediate = 2   // IBV_WC_WITH_IMM

	asyncCQError        = 0  // IBV_EVENT_CQ_ERR
	asyncQPFatal        = 1  // IBV_EVENT_QP_FATAL
	asyncQPRequestError = 2  // IBV_EVENT_QP_REQ_ERR
	asyncQPAccessError  = 3  // IBV_EVENT_QP_ACCESS_ERR
	asyncEstablished    = 4  // IBV_EVENT_COMM_EST
	asyncDeviceFatal    = 8  // IBV_EVENT_DEVICE_FATAL
	asyncPortError      = 10 // IBV_EVENT_PORT_ERR

	cmAddressResolved = 0  // RDMA_CM_EVENT_ADDR_RESOLVED
	cmAddressError    = 1  // RDMA_CM_EVENT_ADDR_ERROR
	cmRouteResolved   = 2  // RDMA_CM_EVENT_ROUTE_RESOLVED
	cmRouteError      = 3  // RDMA_CM_EVENT_ROUTE_ERROR
	cmRequest         = 4  // RDMA_CM_EVENT_CONNECT_REQUEST
	cmResponse        = 5  // RDMA_CM_EVENT_CONNECT_RESPONSE
	cmConnectError    = 6  // RDMA_CM_EVENT_CONNECT_ERROR
	cmUnreachable     = 7  // RDMA_CM_EVENT_UNREACHABLE
	cmRejected        = 8  // RDMA_CM_EVENT_REJECTED
	cmEstablished     = 9  // RDMA_CM_EVENT_ESTABLISHED
	cmDisconnected    = 10 // RDMA_CM_EVENT_DISCONNECTED
	cmDeviceRemoval   = 11 // RDMA_CM_EVENT_DEVICE_REMOVAL
	cmAddressChange   = 14 // RDMA_CM_EVENT_ADDR_CHANGE

	portSpaceTCP     = 0x106 // RDMA_PS_TCP
	optionLevelID    = 0     // RDMA_OPTION_ID
	optionTOS        = 0     // RDMA_OPTION_ID_TOS
	optionACKTimeout = 3     // RDMA_OPTION_ID_ACK_TIMEOUT

	familyIPv4 = 2  // AF_INET
	familyIPv6 = 10 // AF_INET6
)

// start of struct ibv_device
type ibvDevice struct {
	_         structs.HostLayout
	_         [20]byte
	transport int32    `c:"transport_type"`
	name      [64]byte `c:"name"`
}

// start of struct ibv_context
type ibvContext struct {
	_           structs.HostLayout
	device      *ibvDevice `c:"device"`
	_           [11]uintptr
	pollCQ      uintptr `c:"ops.poll_cq"`
	notifyCQ    uintptr `c:"ops.req_notify_cq"`
	_           [12]uintptr
	postSend    uintptr `c:"ops.post_send"`
	postReceive uintptr `c:"ops.post_recv"`
	_           [5]uintptr
	_           int32
	asyncFD     int32 `c:"async_fd"`
	vectors     int32 `c:"num_comp_vectors"`
}

// struct ibv_device_attr
type ibvDeviceAttr struct {
	_          structs.HostLayout
	_          [80]byte
	maxRegion  uint64 `c:"max_mr_size"`
	_          [24]byte
	maxQPDepth int32 `c:"max_qp_wr"`
	_          [16]byte
	maxCQDepth int32 `c:"max_cqe"`
	_          [8]byte
	peerReads  int32 `c:"max_qp_rd_atom"`
	_          [8]byte
	reads      int32 `c:"max_qp_init_rd_atom"`
	_          int32
	atomics    int32 `c:"atomic_cap"`
	_          [64]byte
}

// start of struct ibv_port_attr
//
// It grows with each release, but the exported ibv_query_port fills only these first 48 bytes.
type ibvPortAttr struct {
	_          structs.HostLayout
	state      int32 `c:"state"`
	_          int32
	pathMTU    int32 `c:"active_mtu"`
	gids       int32 `c:"gid_tbl_len"`
	_          uint32
	maxMessage uint32 `c:"max_msg_sz"`
	_          [22]byte
	linkLayer  uint8 `c:"link_layer"`
	_          uint8
}

// start of struct ibv_mr
type ibvMR struct {
	_    structs.HostLayout
	_    [36]byte
	lkey uint32 `c:"lkey"`
	rkey uint32 `c:"rkey"`
}

// start of struct ibv_comp_channel
type ibvCompChannel struct {
	_  structs.HostLayout
	_  uintptr
	fd int32 `c:"fd"`
}

// start of struct ibv_qp
type ibvQP struct {
	_      structs.HostLayout
	_      [52]byte
	number uint32 `c:"qp_num"`
}

// struct ibv_qp_init_attr
type ibvQPInitAttr struct {
	_            structs.HostLayout
	_            uintptr
	sendCQ       uintptr `c:"send_cq"`
	receiveCQ    uintptr `c:"recv_cq"`
	_            uintptr
	sendDepth    uint32 `c:"cap.max_send_wr"`
	receiveDepth uint32 `c:"cap.max_recv_wr"`
	sendSGEs     uint32 `c:"cap.max_send_sge"`
	receiveSGEs  uint32 `c:"cap.max_recv_sge"`
	_            uint32
	kind         int32 `c:"qp_type"`
	signalAll    int32 `c:"sq_sig_all"`
}

// struct ibv_ah_attr
type ibvAHAttr struct {
	_            structs.HostLayout
	_            [0]uint64
	gid          [16]byte `c:"grh.dgid"`
	_            uint32
	gidIndex     uint8 `c:"grh.sgid_index"`
	hopLimit     uint8 `c:"grh.hop_limit"`
	trafficClass uint8 `c:"grh.traffic_class"`
	_            [6]byte
	isGlobal     uint8 `c:"is_global"`
	port         uint8 `c:"port_num"`
}

// struct ibv_qp_attr
type ibvQPAttr struct {
	_           structs.HostLayout
	state       int32 `c:"qp_state"`
	_           int32
	pathMTU     int32 `c:"path_mtu"`
	_           int32
	qkey        uint32 `c:"qkey"`
	receivePSN  uint32 `c:"rq_psn"`
	sendPSN     uint32 `c:"sq_psn"`
	peerQP      uint32 `c:"dest_qp_num"`
	access      uint32 `c:"qp_access_flags"`
	_           [20]byte
	way         ibvAHAttr `c:"ah_attr"`
	_           [38]byte
	reads       uint8 `c:"max_rd_atomic"`
	peerReads   uint8 `c:"max_dest_rd_atomic"`
	minRNRTimer uint8 `c:"min_rnr_timer"`
	port        uint8 `c:"port_num"`
	ackTimeout  uint8 `c:"timeout"`
	retries     uint8 `c:"retry_cnt"`
	rnrRetries  uint8 `c:"rnr_retry"`
	_           [11]byte
}

// struct ibv_sge
type ibvSGE struct {
	_       structs.HostLayout
	address uint64 `c:"addr"`
	length  uint32 `c:"length"`
	lkey    uint32 `c:"lkey"`
}

// struct ibv_send_wr
type ibvSendWR struct {
	_         structs.HostLayout
	id        uint64 `c:"wr_id"`
	_         uintptr
	sges      uintptr   `c:"sg_list"`
	sgeCount  int32     `c:"num_sge"`
	opcode    int32     `c:"opcode"`
	flags     uint32    `c:"send_flags"`
	immediate [4]byte   `c:"imm_data"`
	target    [4]uint64 `c:"wr"` // a union, with the three views below
	_         [56]byte
}

// start of struct ibv_send_wr
type ibvRDMAWR struct {
	_       structs.HostLayout
	_       [40]byte
	address uint64 `c:"wr.rdma.remote_addr"`
	rkey    uint32 `c:"wr.rdma.rkey"`
}

// start of struct ibv_send_wr
type ibvAtomicWR struct {
	_            structs.HostLayout
	_            [40]byte
	address      uint64 `c:"wr.atomic.remote_addr"`
	compareOrAdd uint64 `c:"wr.atomic.compare_add"`
	swap         uint64 `c:"wr.atomic.swap"`
	rkey         uint32 `c:"wr.atomic.rkey"`
}

// start of struct ibv_send_wr
type ibvDatagramWR struct {
	_      structs.HostLayout
	_      [40]byte
	handle uintptr `c:"wr.ud.ah"`
	qp     uint32  `c:"wr.ud.remote_qpn"`
	qkey   uint32  `c:"wr.ud.remote_qkey"`
}

// struct ibv_recv_wr
type ibvReceiveWR struct {
	_        structs.HostLayout
	id       uint64 `c:"wr_id"`
	_        uintptr
	sges     uintptr `c:"sg_list"`
	sgeCount int32   `c:"num_sge"`
}

// struct ibv_wc
type ibvWC struct {
	_         structs.HostLayout
	id        uint64 `c:"wr_id"`
	status    int32  `c:"status"`
	opcode    int32  `c:"opcode"`
	_         uint32
	length    uint32  `c:"byte_len"`
	immediate [4]byte `c:"imm_data"`
	qp        uint32  `c:"qp_num"`
	sourceQP  uint32  `c:"src_qp"`
	flags     uint32  `c:"wc_flags"`
	_         [6]byte
}

// struct ibv_async_event
type ibvAsyncEvent struct {
	_       structs.HostLayout
	element uintptr `c:"element"`
	kind    int32   `c:"event_type"`
}

// struct sockaddr_in6
//
// It has room for a sockaddr_in too.
type sockaddr struct {
	_      structs.HostLayout
	_      [0]uint32
	family uint16   `c:"sin6_family"`
	port   [2]byte  `c:"sin6_port"`
	ipv4   [4]byte  `c:"sin6_flowinfo"`
	ipv6   [16]byte `c:"sin6_addr"`
	_      uint32
}

// start of struct rdma_event_channel
type cmChannel struct {
	_  structs.HostLayout
	fd int32 `c:"fd"`
}

// start of struct rdma_cm_id
type cmID struct {
	_       structs.HostLayout
	context *ibvContext `c:"verbs"`
	_       [152]byte
	peer    sockaddr `c:"route.addr.dst_sin6"`
	_       [160]byte
	port    uint8 `c:"port_num"`
}

// struct rdma_conn_param
type cmParam struct {
	_          structs.HostLayout
	data       *byte `c:"private_data"`
	dataLength uint8 `c:"private_data_len"`
	peerReads  uint8 `c:"responder_resources"`
	reads      uint8 `c:"initiator_depth"`
	_          uint8
	retries    uint8 `c:"retry_count"`
	rnrRetries uint8 `c:"rnr_retry_count"`
	_          uint8
	qp         uint32 `c:"qp_num"`
}

// start of struct rdma_cm_event
type cmEvent struct {
	_        structs.HostLayout
	id       *cmID   `c:"id"`
	listener *cmID   `c:"listen_id"`
	kind     int32   `c:"event"`
	status   int32   `c:"status"`
	param    cmParam `c:"param.conn"`
}
