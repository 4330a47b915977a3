package queries

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// recorder keeps the statement that a generated method would run.
type recorder struct {
	DBTX
	statement pgx.QueuedQuery
}

func (r *recorder) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	r.statement = pgx.QueuedQuery{SQL: sql, Arguments: args}
	return pgconn.CommandTag{}, nil
}

// fill gives a value, and each of its fields, a content that differs from the others'.
func fill(value reflect.Value, next *int) {
	*next++
	switch value.Kind() {
	case reflect.String:
		value.SetString(strconv.Itoa(*next))
	case reflect.Int, reflect.Int64:
		value.SetInt(int64(*next))
	case reflect.Uint8:
		value.SetUint(uint64(*next))
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Array:
		fill(value.Index(0), next)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), next)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), next)
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[time.Time]() {
			value.Set(reflect.ValueOf(time.Unix(int64(*next), 0)))
			return
		}
		for _, field := range value.Fields() {
			fill(field, next)
		}
	}
}

func TestBatchQueuesWhatTheGeneratedMethodRuns(t *testing.T) {
	compared := 0
	for method := range reflect.TypeFor[*Batch]().Methods() {
		if _, isPgx := reflect.TypeFor[*pgx.Batch]().MethodByName(method.Name); isPgx || method.Name == "JoinInserts" {
			continue
		}
		var args []reflect.Value
		var next int
		for i := 1; i < method.Type.NumIn(); i++ {
			args = append(args, reflect.New(method.Type.In(i)).Elem())
			fill(args[i-1], &next)
		}
		var batch Batch
		var generated recorder
		reflect.ValueOf(&batch).MethodByName(method.Name).Call(args)
		reflect.ValueOf(New(&generated)).MethodByName(method.Name).Call(append([]reflect.Value{reflect.ValueOf(t.Context())}, args...))

		queued := batch.QueuedQueries[0]
		if queued.SQL != generated.statement.SQL || !reflect.DeepEqual(queued.Arguments, generated.statement.Arguments) {
			t.Errorf("%s queues %v, and the generated method runs %v", method.Name, queued.Arguments, generated.statement.Arguments)
		}
		compared++
	}
	if compared == 0 {
		t.Error("Batch has no methods of its own")
	}
}

func TestJoinableInsertsHaveEachParameterOnceAndInOrder(t *testing.T) {
	for _, insert := range joinable {
		if withRows(insert, 1) != insert || !strings.HasSuffix(insert, ")\n") || strings.Contains(insert, "ON CONFLICT") {
			t.Errorf("this can't be repeated row by row: %s", insert)
		}
	}
}
