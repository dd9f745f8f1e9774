package joblist

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/textfile"
)

func describe(file textfile.File) string {
	jobs, err := Read(file)
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, j := range jobs {
		words := strings.Fields(fmt.Sprint(j.ID, " ", j.Alias, " ", j.Name, " ", j.User, " ", nodelist.Compress(j.Nodes)))
		if j.End != 0 {
			words = append(words, fmt.Sprintf("for %.0f s", (j.End-j.Start).Seconds()))
		}
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, "; ")
}

var forms = map[string]string{
	"# who runs where\n4711 gpu[1-2],gpu9\ntrain: a1 a2\n4711,gpu10\n": "4711 gpu[1-2,9-10]; train a[1-2]",
	"job,hosts\n1,\"n[1,3]\"\n2,n4,n5\n":                               "1 n[1,3]; 2 n[4-5]",
	"Job;Nodes;User\n1;n1 n2;ann\n":                                    "1 ann n[1-2]",
	`$ squeue
   JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
       8       gpu  waiting      bob PD       0:00      2 (ReqNodeNotAvail, UnavailableNodes:n[1-2])
       7       gpu a (b) c      ann  R       1:02      2 n[1-2]
     9_1       gpu     task      ann CG       1:02      1 n3
`: "7 a (b) c ann n[1-2]; 9_1 task ann n3",
	"JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n":                                                "",
	"7 gpu run1 ann R 1:02 2 n[1-2]\n8 gpu run2 bob PD 0:00 2 (Priority)\n":                                     "7 n[1-2]",
	"7 gpu1 run1 ann R 1:02 1 n1\n":                                                                             "7 n1",
	"JOBID|JOBID|STATE|START_TIME|END_TIME|USER|NODELIST|NAME\n5_2|7|FAILED|1800000000|1800000060|ann|n1|a|b\n": "5_2 7 a b ann n1 for 60 s",
	`JobID|JobName|State|Start|End|NodeList
7|run|CANCELLED by 5|2027-01-04T03:00:00|2027-01-04T03:10:00|n[1-2]
7.batch|batch|CANCELLED|2027-01-04T03:00:00|2027-01-04T03:10:00|n1
8|next|CANCELLED|None|2027-01-04T03:10:00|None assigned
`: "7 run n[1-2] for 600 s",
	`JobId=7 ArrayJobId=5 ArrayTaskId=2 JobName=a NodeList=x
   UserId=ann(1) JobState=RUNNING
   ReqNodeList=n9 ExcNodeList=n8
   NodeList=n[1-2]
   Comment=NodeList=y

JobId=8 JobName=b UserId=bob(2) JobState=PENDING NodeList=(null)
`: "5_2 7 a NodeList=x ann n[1-2]",
	`{"jobs": [{"job_id": 7, "job_state": ["RUNNING"], "nodes": "n[1-2]", "name": "a", "array_job_id": {"set": true, "number": 0}},
		{"job_id": 8, "job_state": "TIMEOUT", "nodes": "n3", "start_time": 1800000000, "end_time": {"set": true, "number": 1800000005}}]}`: "7 a n[1-2]; 8 n3 for 5 s",

	"":             "f: is empty",
	"4711 n[1-\n":  "f:1: the nodes of job 4711",
	"1 n1\n4711\n": "f:2: expected a job and its nodes",
	"slurm_load_jobs error: Unable to contact slurm controller\n": "f:1: expected a job and its nodes",
	"JobId=7 JobName=a\n   JobState=RUNNING\n":                    "f:1: this job has no NodeList",
	"JobID NodeList\n----- --------\n7 n[100-1+\n":                "f:3: the list n[100-1+ is cut short",
	"JOBID NODES\n7 16\n":                                         "f:2: expected a job's ID, and the names of its nodes",
	"7|R|gpu1|n1\n":                                               "f:1: cannot tell which columns",
	"{\"jobs\": [\n":                                              "f:1: not valid JSON",
}

func TestEachForm(t *testing.T) {
	for text, want := range forms {
		file, err := textfile.FromBytes("f", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		got := describe(file)
		if isError := strings.HasPrefix(want, "f:"); got != want && (!isError || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range forms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		jobs, _ := Read(textfile.File{Name: "f", Text: text})
		isListed := map[string]bool{}
		for _, j := range jobs {
			if isListed[j.ID] {
				t.Errorf("job %q is listed twice", j.ID)
			}
			isListed[j.ID] = true
		}
	})
}
