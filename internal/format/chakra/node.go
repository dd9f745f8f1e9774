package chakra

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields that are read, from Chakra's et_def.proto.
const (
	headerAttribute = 2

	nodeID                  = 1
	nodeName                = 2
	nodeType                = 3
	nodeControlDependencies = 4
	nodeDataDependencies    = 5
	nodeDuration            = 7
	nodeInputs              = 8
	nodeAttribute           = 10

	inputValues = 1

	attributeName   = 1
	attributeDouble = 3
	attributeFloat  = 5
	attributeSint32 = 15
	attributeSint64 = 17
	attributeText   = 29
)

// The types of node.
const (
	invalidNode = iota
	metadataNode
	loadNode
	storeNode
	computeNode
	sendNode
	receiveNode
	collectiveNode
)

// These are far more than a node has. Each takes many times the memory of its bytes in the file.
const (
	mostAttributes   = 10_000
	mostDependencies = 1_000_000
)

var (
	errDamaged             = errors.New("not a protobuf message")
	errTooManyAttributes   = fmt.Errorf("a node has more than the limit of %d attributes", mostAttributes)
	errTooManyDependencies = fmt.Errorf("a node has more than the limit of %d dependencies", mostDependencies)
)

// node is one message of a trace. Its slices are valid until the next is decoded.
type node struct {
	id, kind, microseconds uint64
	control, data          []uint64
	name, inputs           []byte
	attributes             []attribute
}

// attribute has a number or a text, as its writer chose. A list counts as neither.
type attribute struct {
	name, text []byte
	number     int64
	isNumber   bool
}

// field is one of a message: bytes if it has a length, and otherwise a number.
type field struct {
	number protowire.Number
	kind   protowire.Type
	bytes  []byte
	value  uint64
}

func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return errDamaged
		}
		_, _, tagLength := protowire.ConsumeTag(message)
		body := message[tagLength:length]
		message = message[length:]
		f := field{number: number, kind: kind}
		switch kind {
		case protowire.VarintType:
			f.value, _ = protowire.ConsumeVarint(body)
		case protowire.Fixed32Type:
			value, _ := protowire.ConsumeFixed32(body)
			f.value = uint64(value)
		case protowire.Fixed64Type:
			f.value, _ = protowire.ConsumeFixed64(body)
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(body)
		default:
			return errDamaged
		}
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// decodeHeader keeps its attributes.
func (n *node) decodeHeader(message []byte) error {
	return eachField(message, func(f field) error {
		switch {
		case f.kind != protowire.BytesType:
			return errDamaged
		case f.number == headerAttribute:
			return n.addAttribute(f.bytes)
		}
		return nil
	})
}

func (n *node) decode(message []byte) error {
	*n = node{control: n.control[:0], data: n.data[:0], attributes: n.attributes[:0]}
	return eachField(message, func(f field) (err error) {
		switch f.number {
		case nodeID:
			n.id = f.value
		case nodeName:
			n.name = f.bytes
		case nodeType:
			n.kind = f.value
		case nodeDuration:
			n.microseconds = f.value
		case nodeControlDependencies:
			n.control, err = appendIDs(n.control, f)
		case nodeDataDependencies:
			n.data, err = appendIDs(n.data, f)
		case nodeInputs:
			n.inputs = f.bytes
		case nodeAttribute:
			err = n.addAttribute(f.bytes)
		default:
		}
		return err
	})
}

// appendIDs takes a packed list, or one item of a list that is not packed.
func appendIDs(ids []uint64, f field) ([]uint64, error) {
	if f.kind == protowire.VarintType {
		return appendID(ids, f.value)
	}
	for packed := f.bytes; len(packed) > 0; {
		id, length := protowire.ConsumeVarint(packed)
		if length < 0 {
			return nil, errDamaged
		}
		var err error
		if ids, err = appendID(ids, id); err != nil {
			return nil, err
		}
		packed = packed[length:]
	}
	return ids, nil
}

func appendID(ids []uint64, id uint64) ([]uint64, error) {
	if len(ids) == mostDependencies {
		return nil, errTooManyDependencies
	}
	return append(ids, id), nil
}

func (n *node) addAttribute(message []byte) error {
	if len(n.attributes) == mostAttributes {
		return errTooManyAttributes
	}
	var a attribute
	err := eachField(message, func(f field) error {
		switch {
		case f.number == attributeName:
			a.name = f.bytes
		case f.number == attributeText:
			a.text = f.bytes
		case f.kind != protowire.BytesType:
			a.number = numberOf(f)
			a.isNumber = true
		}
		return nil
	})
	n.attributes = append(n.attributes, a)
	return err
}

// numberOf takes any kind of number, since writers differ in which they use for one attribute.
func numberOf(f field) int64 {
	var float float64
	switch f.number {
	case attributeDouble:
		float = math.Float64frombits(f.value)
	case attributeFloat:
		float = float64(math.Float32frombits(uint32(f.value)))
	case attributeSint32, attributeSint64:
		return protowire.DecodeZigZag(f.value)
	default:
		return int64(f.value)
	}
	if float >= 0 && float < math.MaxInt64 {
		return int64(float)
	}
	return -1
}

func (n *node) find(name string) *attribute {
	for i := range n.attributes {
		if string(n.attributes[i].name) == name {
			return &n.attributes[i]
		}
	}
	return nil
}

// text is that of an attribute, or its number. It is empty if there is none.
func (n *node) text(name string) string {
	switch a := n.find(name); {
	case a == nil:
		return ""
	case a.isNumber:
		return strconv.FormatInt(a.number, 10)
	default:
		return string(a.text)
	}
}

// values is the text that lists a node's inputs.
func (n *node) values() (text []byte) {
	_ = eachField(n.inputs, func(f field) error { // damaged inputs have no values
		if f.number == inputValues {
			text = f.bytes
		}
		return nil
	})
	return text
}
