package postgres

import (
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

func registerTypes(types *pgtype.Map) {
	id := &pgtype.Type{Name: "uuid", OID: pgtype.UUIDOID, Codec: uuidCodec{}}
	types.RegisterType(id)
	types.RegisterType(&pgtype.Type{Name: "_uuid", OID: pgtype.UUIDArrayOID, Codec: &pgtype.ArrayCodec{ElementType: id}})
	// Times are read in UTC, so that an answer doesn't depend on the host's zone.
	types.RegisterType(&pgtype.Type{
		Name:  "timestamptz",
		OID:   pgtype.TimestamptzOID,
		Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
	})
}

// uuidCodec passes a uuid.UUID as its 16 bytes. pgx alone takes each id through its text form, both ways,
// which is a twentieth of what a node spends on a request. The pgx-google-uuid module avoids only part of
// that cost: scanning an id and encoding a *uuid.UUID are as slow with it as without it.
type uuidCodec struct{ pgtype.UUIDCodec }

func (c uuidCodec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	switch value.(type) {
	case uuid.UUID, *uuid.UUID:
		if format == pgtype.BinaryFormatCode {
			return uuidBytes{}
		}
	}
	return c.UUIDCodec.PlanEncode(m, oid, format, value)
}

func (c uuidCodec) PlanScan(m *pgtype.Map, oid uint32, format int16, target any) pgtype.ScanPlan {
	if _, isUUID := target.(*uuid.UUID); isUUID && format == pgtype.BinaryFormatCode {
		return uuidBytes{}
	}
	return c.UUIDCodec.PlanScan(m, oid, format, target)
}

type uuidBytes struct{}

func (uuidBytes) Encode(value any, buffer []byte) ([]byte, error) {
	if id, isPointer := value.(*uuid.UUID); isPointer {
		return append(buffer, id[:]...), nil
	}
	id := value.(uuid.UUID)
	return append(buffer, id[:]...), nil
}

func (uuidBytes) Scan(source []byte, target any) error {
	return target.(*uuid.UUID).UnmarshalBinary(source)
}
