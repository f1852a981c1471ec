//! Reads descriptions in Chinese, Japanese and Korean, which put no spaces around their verbs.

/// Verbs that read.
const READS: &str = "一覧 列出 参照 取得 地理编码 搜尋 搜索 查找 查看 查詢 查询 检索 検索 檢索 测量 測量 獲取 获取 表示 规划 讀取 计算 读取 返回 \
    가져 검색 조회";
/// Verbs that change something.
const CHANGES: &str = "删除 刪除 移除 清空 清除 创建 建立 新建 新增 添加 修改 更新 编辑 編輯 写入 寫入 保存 发送 發送 \
    发布 提交 执行 執行 运行 上传 上傳 支付 付款 转账 退款 下单 预订 取消 停止 重启 重置 启动 关闭 设置 标记 领取 \
    削除 作成 追加 変更 編集 送信 投稿 実行 登録 既読 삭제 생성 추가 수정 전송 실행 등록";
/// Endings that make such a verb part of a noun or an adjective, as in 创建时间, "creation time".
const NOUN_ENDINGS: &str = "的 时间 時間 日 人 者 记录 历史 状态 履歴 され 済 된 일";
/// Characters that join two verbs.
const LINKS: [char; 10] = ['并', '並', '且', '或', '和', '后', '後', '再', '、', '，'];
/// Words after which a verb says what else the tool does, in any sentence.
const ALSO: &str = "会 會 自动 自動 同时 同時 是否 后 後 後に 自動的に 同時に";
/// Words which show that a later sentence is about what the tool returns.
const OUTPUTS: &str = "返回 包含 包括 含む 含ま 返し 返す 포함 반환";
/// Words for credentials.
const SECRETS: &str = "APIキー アクセスキー シークレット トークン パスワード 令牌 凭据 凭证 助记词 密码 密碼 密钥 憑證 接続情報 接続文字列 环境变量 \
    環境変数 環境變數 私钥 秘密鍵 秘钥 署名付き 認証情報 连接信息 连接字符串 連線字串 金鑰 预签名 验证码 비밀번호 토큰 환경변수";

/// Whether `text` has a verb that reads.
pub(super) fn reads(text: &str) -> bool {
    READS.split_whitespace().any(|verb| text.contains(verb))
}

/// Puts spaces around the English words in `text`, so that they can be matched as whole words.
pub(super) fn spaced(text: &str) -> String {
    let is_wide = |each: char| each >= '\u{2e80}';
    let mut spaced = String::new();
    for each in text.chars() {
        if spaced.chars().next_back().is_some_and(|last| is_wide(last) != is_wide(each)) {
            spaced.push(' ');
        }
        spaced.push(each);
    }
    spaced
}

/// Finds a verb of change or a word for a credential in `text`.
pub(super) fn change_or_secret_in(text: &str) -> Option<&'static str> {
    let sentences = text.split(['\n', '。']).filter(|it| !it.trim().is_empty()).enumerate();
    sentences.filter(|(_, it)| !it.is_ascii()).find_map(|(number, sentence)| {
        let find = |list: &'static str| list.split_whitespace().find(|it| sentence.contains(it));
        let secret = find(SECRETS).filter(|_| number == 0 || find(OUTPUTS).is_some());
        change_in(sentence, number == 0).or(secret)
    })
}

fn change_in(sentence: &str, is_first: bool) -> Option<&'static str> {
    let has_read_verb = reads(sentence);
    let is_a_verb = |before: &str, after: &str| {
        // Beside a verb that reads, it is usually part of what is read.
        let starts_a_clause =
            before.is_empty() || before.ends_with(LINKS) || after.starts_with(LINKS);
        let ends_a_clause =
            ["し", "する", "にし", "합", "하"].iter().any(|it| after.starts_with(it));
        let is_a_noun = NOUN_ENDINGS.split_whitespace().any(|it| after.starts_with(it));
        after.starts_with("されます")
            || !is_a_noun && ALSO.split_whitespace().any(|it| before.ends_with(it))
            || !is_a_noun && is_first && (!has_read_verb || starts_a_clause || ends_a_clause)
    };
    CHANGES.split_whitespace().find(|verb| {
        let mut parts =
            sentence.match_indices(verb).filter_map(|(at, _)| sentence.split_at_checked(at));
        parts.any(|(before, rest)| is_a_verb(before, rest.strip_prefix(verb).unwrap_or_default()))
    })
}
