package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const blogPage = 1000

// blog is the baseline: the method of the two scripts in Kyligence's article on automating index recommendation
// for pushdown queries. It has the paging that they lack, and decodes only the fields that they look at.
type blog struct {
	client *http.Client
	url    string
}

type blogRequest struct {
	Project string   `json:"project"`
	SQLs    []string `json:"sqls,omitzero"`
}

// blogReply has what the scripts read from any reply.
type blogReply struct {
	Code, Msg string
	Data      struct {
		Queries []struct {
			Status   string `json:"query_status"`
			IndexHit bool   `json:"index_hit"`
			Engine   string `json:"engine_type"`
			Pattern  string `json:"sql_pattern"`
		} `json:"query_histories"`
		Models []struct{ Name string } `json:"value"`
	}
}

func (b blog) call(method, path string, sqls []string) (reply blogReply, err error) {
	var body bytes.Buffer
	if method == http.MethodPost {
		_ = json.NewEncoder(&body).Encode(blogRequest{projectName(0), sqls}) // strings always encode
	}
	request, err := http.NewRequest(method, b.url+"/kylin/api/"+path, &body)
	if err != nil {
		return reply, err
	}
	request.SetBasicAuth(account, password)
	request.Header.Set("Accept", "application/vnd.apache.kylin-v4-public+json")
	request.Header.Set("Content-Type", "application/json;charset=utf-8")
	response, err := b.client.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if err = json.NewDecoder(response.Body).Decode(&reply); err == nil && reply.Code != "000" {
		err = fmt.Errorf("%s %s: %s", method, path, reply.Msg)
	}
	return reply, err
}

// pushdowns reads the whole of the last day's history, and picks out what Hive answered.
func (b blog) pushdowns() (sqls []string, err error) {
	now := time.Now()
	for page := 0; ; page++ {
		reply, err := b.call(http.MethodGet, fmt.Sprintf("query/history_queries?project=%s&limit=%d&offset=%d&start_time_from=%d&start_time_to=%d",
			projectName(0), blogPage, page, now.Add(-day).UnixMilli(), now.UnixMilli()), nil)
		for _, q := range reply.Data.Queries {
			if q.Status == "SUCCEEDED" && !q.IndexHit && q.Engine == "HIVE" {
				sqls = append(sqls, q.Pattern)
			}
		}
		if len(reply.Data.Queries) < blogPage {
			return sqls, err
		}
	}
}

func (b blog) createModels(sqls []string) error {
	_, err := b.call(http.MethodPost, "models/model_suggestion", sqls)
	return err
}

// rebuildAll submits every model's job at once. One after the other, they would soon take more than a day.
func (b blog) rebuildAll() error {
	reply, err := b.call(http.MethodGet, fmt.Sprintf("models?project=%s&page_size=%d", projectName(0), blogPage), nil)
	for i := 0; err == nil && i < len(reply.Data.Models); i++ {
		_, err = b.call(http.MethodPost, "models/"+reply.Data.Models[i].Name+"/segments", nil)
	}
	return err
}
