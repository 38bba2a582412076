package dedup_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/proctest"
)

func vectorFile(vectors ...string) proctest.File {
	var text string
	for i, v := range vectors {
		text += fmt.Sprintf("{\"q\":\"t%d\",\"v\":%s}\n", i, v)
	}
	return proctest.Named("in.jsonl", text)
}

const asCSV = ", recordWriter: {type: CSVRecordSetWriter}"

func TestCosines(t *testing.T) {
	for _, c := range []struct{ name, threshold, vectors, want string }{
		{"length does not count", "0", "[1,2,3] [0.1,0.2,0.3] [1e300,2e300,3e300] [1,2,3.001]", "q t0 t3"},
		{"just on the threshold", "0.2", "[1,0] [4,3] [4,-3.001]", "q t0 t2"},
		{"only kept records count", "0.1", "[1,0] [10,4] [10,8]", "q t0 t2"},
		{"opposites differ", "1", "[1,0] [0,1] [-1,0]", "q t0 t2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := harness(t, dedup.Semantic(), "field: q, vectorField: v, output: q, threshold: "+c.threshold+asCSV).Run(vectorFile(strings.Fields(c.vectors)...))
			expect(t, result, processors.Success, c.want)
		})
	}
}

func TestBadVectors(t *testing.T) {
	for vector, want := range map[string]string{
		"[1]": "the vector has 1 numbers, and those before it have 2", "[0,0]": "the vector is empty or all zeros", "null": "null is not a list of numbers",
		"[1,null]": "[1,null] is not", `"[1,null]"`: `"[1,null]" is not`, "[1,1e400]": "the vector has a number that is not finite",
	} {
		expectFailure(t, harness(t, dedup.Semantic(), "field: q, vectorField: v").Run(vectorFile("[1,0]", vector)), "line 2, column v: "+want)
	}
	result := harness(t, dedup.Semantic(), "field: q, vectorField: v, "+global).Run(vectorFile("[1,0]"), vectorFile("[1,0,0]"))
	if got := result.One(t, processors.Failure).Attributes["record.error.message"]; !strings.Contains(got, "with 2 numbers for q, which cannot be compared") {
		t.Errorf("the reason is %q", got)
	}
}

func TestSemanticAgreesWithANaiveVersion(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	var past [][]float64
	var files []proctest.File
	var want []string
	for _, n := range []int{700, 256, 3} {
		var vectors []string
		kept := "q"
		for i := range n {
			v := make([]float64, 11)
			for d := range v {
				v[d] = r.NormFloat64()
			}
			text, _ := json.Marshal(v)
			vectors = append(vectors, string(text))
			if !slices.ContainsFunc(past, func(other []float64) bool { return dot(v, other)/math.Sqrt(dot(v, v)*dot(other, other)) >= 0.7 }) {
				past, kept = append(past, v), fmt.Sprint(kept, " t", i)
			}
		}
		files, want = append(files, vectorFile(vectors...)), append(want, kept)
	}
	properties := "field: q, vectorField: v, output: q, threshold: 0.3" + asCSV
	expect(t, harness(t, dedup.Semantic(), properties).Run(files[0]), processors.Success, want[0])
	expect(t, harness(t, dedup.Semantic(), properties+", "+global).Run(files...), processors.Success, strings.Join(want, " | "))
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// serveLetters gives a text the counts of its letters a and b, answers in reverse order, and refuses a text with an x.
func serveLetters(t *testing.T, requests *[]int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		*requests = append(*requests, len(asked.Input))
		var data []string
		for i, text := range slices.Backward(asked.Input) {
			if text == "" || strings.Contains(text, "x") {
				http.Error(w, `{"error":{"message":"too many tokens"}}`, http.StatusBadRequest)
				return
			}
			data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%d,%d,0.25]}`, i, strings.Count(text, "a"), strings.Count(text, "b")))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("field: q, model: m, endpoint: %q", server.URL)
}

func TestVectorsFromAnEndpoint(t *testing.T) {
	var requests []int
	properties := serveLetters(t, &requests)
	result := harness(t, dedup.Semantic(), properties+", batchSize: 2").Run(csvFile(`q,n a,1 ,2 bb,3 aa,4 "",5 "",6`))
	expect(t, result, processors.Success, `q,n,__dedup_emb,__dedup_rid a,1,"[1.0,0.0,0.25]",1 bb,3,"[0.0,2.0,0.25]",3 "",5,"[0.0,0.0,0.25]",5`)
	long := strings.Repeat("a", 200_000)
	expect(t, harness(t, dedup.Semantic(), properties+", output: n").Run(csvFile("q,n b,1 "+long+",2 "+long+",3")), processors.Success, "n 1 2")
	if !slices.Equal(requests, []int{2, 2, 1, 2, 1}) {
		t.Errorf("the requests had %v texts", requests)
	}
	expectFailure(t, harness(t, dedup.Semantic(), properties).Run(csvFile("q a b x ab b")), "record 3, column q: the endpoint refused the text with status 400: too many tokens")
}

func TestAFlowFileThatWillFailCostsNoRequests(t *testing.T) {
	var requests []int
	properties := serveLetters(t, &requests)
	expectFailure(t, harness(t, dedup.Semantic(), properties).Run(csvFile("q,n a,1 b,2 c,3,4")), "line 4")
	expectFailure(t, harness(t, dedup.Semantic(), properties+", global: true, workspace: w, dataset: d").Run(csvFile("q a")), "w/d does not exist")
	if requests != nil {
		t.Errorf("the requests had %v texts", requests)
	}
}

func TestFlowFilesWaitForAnEndpointThatIsDown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer server.Close()
	result := harness(t, dedup.Semantic(), fmt.Sprintf("field: q, model: m, retries: 0, endpoint: %q", server.URL)).Run(csvFile("q a"))
	if got := strings.Join(result.Unfinished, "\n"); len(result.Files) > 0 || !strings.Contains(got, "/v1/embeddings: status 502") {
		t.Errorf("it gave %v, and left %q", result.Files, got)
	}
}
